// fuselens-pictures: makes the manual's pictures, and those of the samples, by working the real window.
#include "tests/support/driver.h"
#include "ui/panels/welcome.h"
#include "ui/window/compare_window.h"

#include <iostream>

namespace fuselens::tests {
namespace {

void shoot(QWidget& window, const std::string& name) {
    QTest::qWait(1500); // for the checks, which nothing waits for
    window.grab().save(qt(projectFile("docs/pictures/" + name + ".png").string()), nullptr, 0);
}

/// Waits for the figures of the strip and the list, which come in the background.
void shoot(Driver& user, const std::string& name) {
    ui::Document& document = user.document();
    document.times().setEnabled(true);
    Driver::waitUntil("the figures", [&] { return document.totals().isComplete() && !document.times().isBusy(); });
    shoot(user.window, name);
}

void chooseFirst(Driver& user, const std::string& fusion) {
    user.document().navigation().goTo({{user.finding(fusion).key}});
    user.settle();
}

void optimize(Driver& user, const QString& inputs, const QString& budget, const QString& limit) {
    user.clickButton("Optimize");
    QTest::keyClicks(&user.widget<QWidget>("Inputs"), inputs);
    QTest::keyClicks(&user.widget<QWidget>(budget), limit);
    QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Return);
    for (QTest::qWait(1000); user.document().isBusy();)
        QTest::qWait(1000); // it takes longer than a Driver waits
}

/// Each shows a finding, at twice the size of its place on the welcome page.
void shootSamples() {
    const std::array fusions{"gelu", "layer-norm", "qordered-gelu", "layer-norm"};
    for (const auto [sample, fusion] : std::views::zip(ui::samples, fusions)) {
        Driver user;
        user.open(projectFile(std::string("resources/samples/") + sample.file));
        ui::Canvas& graph = user.canvas();
        const QRectF area = graph.scene().areaOf(user.finding(fusion));
        graph.pin(area.center(), graph.rect().center(), 1);
        QRect part(0, 0, 400, 300);
        part.moveCenter(graph.rect().center());
        graph.grab(part)
            .toImage()
            .convertToFormat(QImage::Format_Indexed8)
            .save(qt(projectFile("resources/" + sample.picture().toStdString()).string()), nullptr, 0);
    }
}

void shootMakingOf(Driver& user) {
    user.frame({std::from_range, user.finding("gelu").nodes | std::views::take(3)});
    user.clickButton("Make fusion");
    user.type("acme.Gate");
    shoot(user, "make-fusion");
    user.clickButton("Keep");
    chooseFirst(user, "my-gate");
    user.press(Qt::Key_B);
    shoot(user, "own-operator");
    user.press(Qt::Key_B);
    user.press(QKeySequence::Undo);
}

void shootEditing() {
    Driver user;
    const Model vit = readModel(projectFile("tests/models/zoo/vit-op14.onnx"));
    Revision fixed{vit};
    replay(fixed, {{steps::FixDimension{"batch", 1}, applyAll()}}, nullptr);
    user.open(exported(fixed.model, vit, "vit.onnx").source().path);
    user.pickEdit("Input shapes");
    user.clickButton("Dynamic batch");
    shoot(*QApplication::activeModalWidget(), "edit");
    user.clickButton("Cancel", QApplication::activeModalWidget());
    user.document().editor().perform(steps::SetTarget{"tensorrt"});
    user.settle();
    user.pick("cw");
    user.clickLink("2 MultiHeadAttention", "Support");
    shoot(user, "support");
}

/// This picture stays as it is unless FUSELENS_WEBGPU_PYTHON names a Python that has WebGPU.
void shootPlacement() {
    const std::string python = qEnvironmentVariable("FUSELENS_WEBGPU_PYTHON").toStdString();
    if (python.empty())
        return;
    const RuntimeChoice::Ptr bundled = RuntimeChoice::current();
    RuntimeChoice::choose(RuntimeChoice{python, "webgpu"}.started());
    Driver user;
    user.open(projectFile("resources/samples/bert-int8.onnx"));
    user.document().editor().perform(steps::SetTarget{"ort-webgpu"});
    user.settle();
    user.pick("cw");
    shoot(user, "placement");
    RuntimeChoice::choose(bundled);
}

/// These pictures stay as they are unless FUSELENS_WALKTHROUGH_MODEL names the model that the walk-through exports.
void shootWalkthrough() {
    const std::string model = qEnvironmentVariable("FUSELENS_WALKTHROUGH_MODEL").toStdString();
    if (model.empty())
        return;
    Driver user;
    user.openToFirstScreen(model);
    shoot(user, "walkthrough-opened");
    chooseFirst(user, "attention");
    user.clickButton("Before and after");
    shoot(user, "walkthrough-attention");
    user.press(Qt::Key_Escape);
    std::filesystem::current_path(Path(model).parent_path());
    optimize(user, "inputs", "Lowest cosine", "0.999");
    user.clickButton("Apply");
    shoot(user, "walkthrough-applied");
}

void shootNumbers() {
    Driver user;
    user.open(projectFile("tests/models/zoo/vit-op14.onnx"));
    user.pick("mz");
    QTest::keyClicks(&user.widget<QWidget>("Lowest cosine"), "0.9999");
    user.clickButton("Shrink", QApplication::activeModalWidget());
    QTest::keyClick(&user.widget<QWidget>("Layers"), Qt::Key_Down);
    QTest::keyClick(&user.widget<QWidget>("Layers"), Qt::Key_Down);
    shoot(user, "shrinking");
    user.clickButton("Apply");
    user.press(QKeySequence("Ctrl+I"));
    user.clickButton("Run", QApplication::activeModalWidget());
    user.clickButton("Where they part");
    shoot(user, "values");
}

/// This picture stays as it is unless FUSELENS_CLASSIFIER names a trained model, beside its settings and a folder of
/// pictures called "photos".
void shootOptimizing() {
    const Path model = qEnvironmentVariable("FUSELENS_CLASSIFIER").toStdString();
    if (model.empty())
        return;
    Driver user;
    user.openToFirstScreen(model);
    std::filesystem::current_path(model.parent_path());
    optimize(user, "photos", "Highest KL divergence", "0.005");
    shoot(user, "optimize");
}

void shootInputs() {
    Driver user;
    user.open(projectFile("resources/samples/convnext.onnx"));
    std::filesystem::current_path(projectFile(""));
    user.press(QKeySequence("Ctrl+R"));
    QTest::keyClicks(&user.widget<QWidget>("Inputs"), "resources/samples");
    QTest::keyClicks(&user.widget<QWidget>("Preparation"), "imagenet");
    shoot(*QApplication::activeModalWidget(), "inputs");
    user.clickButton("Cancel", QApplication::activeModalWidget());
}

void shootTour() {
    Driver user;
    user.open(projectFile("resources/samples/near-misses.onnxtxt"));
    chooseFirst(user, "layer-norm");
    shoot(user, "near-miss");

    user.openToFirstScreen(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
    shoot(user, "overview");

    user.open(bert);
    chooseFirst(user, "attention");
    user.clickButton("Before and after");
    shoot(user, "attention");
    user.clickButton("Graph");
    chooseFirst(user, "gelu");
    shoot(user, "match");

    shootMakingOf(user);
    user.applyRow("gelu");
    user.applyRow("layer-norm");
    user.clickButton("Compare");
    auto& comparison = *user.window.findChild<ui::CompareWindow*>();
    for (int step = 0; step < 3; ++step)
        user.clickButton("Next change");
    shoot(comparison, "comparison");
    comparison.close();

    user.press(Qt::Key_Escape);
    user.pick("vtd");
    user.press(QKeySequence("Ctrl+T"));
    user.clickButton("Run", QApplication::activeModalWidget());
    user.press(QKeySequence("Ctrl+2"));
    shoot(user, "profile");
}

} // namespace
} // namespace fuselens::tests

int main(int argc, char** argv) try {
    const fuselens::tests::Sandbox sandbox(argc, argv);
    fuselens::tests::shootSamples();
    fuselens::tests::shootEditing();
    fuselens::tests::shootNumbers();
    fuselens::tests::shootWalkthrough();
    fuselens::tests::shootOptimizing();
    fuselens::tests::shootInputs();
    fuselens::tests::shootTour();
    fuselens::tests::shootPlacement();
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
