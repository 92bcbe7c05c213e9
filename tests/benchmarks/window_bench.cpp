// fuselens-bench MODEL [all]: prints as JSON how many seconds the window takes. Without "all" it ends at the first
// picture.
#include "core/base/process.h"
#include "tests/support/driver.h"

#include <QCoreApplication>
#include <QEventLoop>
#include <QJsonDocument>
#include <QJsonObject>

#include <cmath>
#include <iostream>

namespace fuselens::tests {
namespace {

double secondsOf(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double medianOf(std::vector<double> times) {
    std::ranges::sort(times);
    return times.at(times.size() / 2);
}

/// Waits without polling, then paints.
void finish(Driver& user) {
    while (user.document().isBusy())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    user.canvas().repaint();
}

/// The median frame of a pan, at the zoom where that is longest.
double slowestFrame(ui::Canvas& canvas) {
    double slowest = 0;
    for (int step = 0;; ++step) {
        const double wanted = std::pow(0.7, step);
        std::vector<double> frames;
        const ui::Scene& scene = canvas.scene();
        const QPointF middle = scene.spotNear(scene.bounds().center(), &ui::Scene::Spot::operator bool).rect.center();
        for (int frame = 0; frame < 15; ++frame) {
            canvas.pin(middle, QRectF(canvas.rect()).center() + QPointF(0, 40 * (frame - 7)), wanted);
            frames.push_back(secondsOf([&] { canvas.repaint(); }));
        }
        slowest = std::max(slowest, medianOf(frames));
        if (canvas.zoom() > wanted)
            return slowest;
    }
}

void measureEdits(Driver& user, QJsonObject& times) {
    ui::Document& document = user.document();
    std::vector<double> clicks;
    std::vector<double> undos;
    for (std::size_t click = 0; click < 5; ++click) {
        const double seconds = secondsOf([&] {
            document.navigation().goTo({{user.finding("gelu", click).key}});
            finish(user);
        });
        if (click == 0)
            times["first_match"] = seconds;
        Driver::waitUntil("the proof", [&] { return document.checks().of(user.finding("gelu", click)) != nullptr; });
        clicks.push_back(secondsOf([&] {
            document.editor().apply(document.selection().applicable());
            finish(user);
        }));
        undos.push_back(secondsOf([&] {
            document.history().undo();
            finish(user);
        }));
    }
    times["apply"] = medianOf(clicks);
    times["undo"] = medianOf(undos);
    document.navigation().fold({});
    finish(user);
    times["frame"] = slowestFrame(user.canvas());
    times["apply_all"] = secondsOf([&] {
        document.editor().perform(applyAll());
        finish(user);
    });
    times["export"] = secondsOf([&] {
        document.exporter().choices.runsModel = false;
        document.exporter().exportTo(scratchFile("out.onnx"));
        finish(user);
    });
}

} // namespace
} // namespace fuselens::tests

int main(int argc, char** argv) try {
    using namespace fuselens::tests;
    fuselens::keepFreedMemory();
    const Sandbox sandbox(argc, argv);
    Driver user;
    QJsonObject times;
    times["open"] = secondsOf([&] {
        user.document().open(QApplication::arguments().at(1).toStdString());
        finish(user);
    });
    times["picture_at"] = static_cast<double>(QDateTime::currentMSecsSinceEpoch()) / 1000;
    if (argc > 2)
        measureEdits(user, times);
    std::cout << QJsonDocument(times).toJson().toStdString();
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
