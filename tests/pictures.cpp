// fuselens-pictures FOLDER: makes the manual's pictures by working the real window.
#include "tests/support/driver.h"
#include "ui/window/compare_window.h"

#include <iostream>

int main(int argc, char** argv) try {
    using namespace fuselens;
    const tests::Sandbox sandbox(argc, argv);
    const QDir folder(QApplication::arguments().at(1));
    folder.mkpath(".");
    const auto shoot = [&](QWidget& window, const QString& name) {
        QTest::qWait(1500); // for the panels and checks, which nothing waits for
        window.grab().save(folder.filePath(name + ".png"), nullptr, 0);
    };

    tests::Driver user;
    user.open(tests::projectFile("resources/samples/near-misses.onnxtxt"));
    user.clickNode(user.finding("layer-norm").blocker);
    shoot(user.window, "near-miss");

    user.open(tests::projectFile("resources/samples/bert.onnx"));
    user.clickRow(ui::qt(user.finding("gelu").label(user.document().model())));
    shoot(user.window, "match");

    user.clickRow("gelu", 2);
    user.clickRow("layer-norm", 2);
    user.clickButton("Compare");
    auto& comparison = *user.window.findChild<ui::CompareWindow*>();
    for (int step = 0; step < 3; ++step)
        user.clickButton("Next change");
    shoot(comparison, "comparison");
    comparison.close();

    user.press(Qt::Key_Escape);
    user.pick("vtd");
    user.press(QKeySequence("Ctrl+T"));
    user.clickButton("Profile", QApplication::activeModalWidget());
    user.press(QKeySequence("Ctrl+3"));
    shoot(user.window, "profile");
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
