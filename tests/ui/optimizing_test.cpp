// Optimize in the window. Which candidate is chosen depends on real time, so these tests pick theirs.
#include "core/edits/traces.h"
#include "tests/support/driver.h"
#include "tests/support/shrinking.h"
#include "ui/panels/optimize_panel.h"

#include <QApplication>
#include <QToolBar>

namespace fuselens::tests {

class OptimizingTest : public QObject {
    Q_OBJECT

    static const Optimization& optimizationIn(Driver& user) {
        return *user.window.findChild<ui::OptimizePanel*>()->optimization();
    }

    static QStringList labelsIn(Driver& user) {
        QStringList labels;
        for (const auto& tint : user.canvas().marks().tints | std::views::values)
            labels.append(tint.label.section('\n', 0, 0));
        labels.removeDuplicates();
        return labels;
    }

    static void clickCandidate(Driver& user, std::size_t index) {
        auto& plot = user.widget<ui::TradeOffView>("Candidates");
        QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.placeOf(index));
    }

    const Path layers_ =
        writeFile(scratchFile("layers.onnxtxt"),
                  modelText(formatted("g (float[16, 64] x) => (float[16, 64] y) <{}, {}> {{ same = Identity(x) "
                                      "h = MatMul(same, v) y = MatMul(h, w) }}",
                                      weightsText("v", {64, 64}), weightsText("w", {64, 64}))));

    void optimizeForSize(Driver& user) const {
        user.open(layers_);
        user.clickButton("Optimize");
        QTest::keyClicks(&user.widget<QWidget>("For"), "Si");
        QTest::keyClicks(&user.widget<QWidget>("Lowest cosine"), "0.97");
        user.clickButton("Optimize", QApplication::activeModalWidget());
    }

private slots:
    void aCandidateIsShownAppliedAndUndone() {
        Driver user;
        QCOMPARE(user.window.findChild<QToolBar*>({}, Qt::FindDirectChildrenOnly)->actions().front()->iconText(),
                 "Optimize");
        optimizeForSize(user);
        QCOMPARE(user.frontTab(), "Optimize");
        const std::size_t chosen = optimizationIn(user).chosen.value();
        QTRY_COMPARE(labelsIn(user), QStringList{"int4-coarse"});
        VERIFY_CONTAINS(user.text("Candidate"), "2 layers in int4-coarse chosen");
        QVERIFY(!user.document().history().canUndo());

        auto& plot = user.widget<ui::TradeOffView>("Candidates");
        QTest::mouseMove(&plot, plot.placeOf(0));
        QTRY_VERIFY(user.text("Candidate").contains("same results") && !labelsIn(user).contains("int4-coarse"));
        clickCandidate(user, chosen);
        user.clickButton("Apply");
        QCOMPARE(countOf(user.document().model(), "MatMulNBits"), 2);
        QCOMPARE(user.document().history().undoText(), "Shrink 2 layers");
        QTRY_COMPARE(labelsIn(user), QStringList{"int4-coarse"});

        const Path page = scratchFile("report.html");
        user.pick("ft");
        user.chooseFile(page);
        VERIFY_CONTAINS(qt(bytesOf(page)), "Rounding: ");
        user.press(QKeySequence::Undo);
        QCOMPARE(countOf(user.document().model(), "MatMul"), 2);
        QVERIFY(user.frontTab() != "Optimize");
    }

    void anotherCandidateReplacesTheAppliedOne() {
        Driver user;
        optimizeForSize(user);
        user.clickButton("Apply");
        auto& plot = user.widget<ui::TradeOffView>("Candidates");
        while (plot.selected() != 0)
            QTest::keyClick(&plot, Qt::Key_Left);
        user.clickButton("Apply");
        QCOMPARE(user.document().history().index(), 0);
        QCOMPARE(countOf(user.document().model(), "Identity"), 1);
        QCOMPARE(user.frontTab(), "Optimize");
    }

    void stopKeepsTheBestSoFar() {
        Driver user;
        user.open(bert);
        user.clickButton("Optimize");
        QTest::keyClicks(&user.widget<QWidget>("Lowest cosine"), "0.9999");
        QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Return);
        const auto& panel = *user.window.findChild<ui::OptimizePanel*>();
        Driver::waitUntil("the first answer", [&] { return panel.optimization() != nullptr; });
        user.clickButton("Stop");
        QVERIFY(!optimizationIn(user).isComplete && optimizationIn(user).chosen);
        QTRY_VERIFY(user.text("Candidate").contains("The search was stopped"));
    }

    void tracesArePointedOutAndNoSelectionHoldsThem() {
        Driver user;
        user.open(projectFile("tests/models/zoo/bert-dynamo-op18.onnx"));
        VERIFY_CONTAINS(user.text("Properties"), "stack traces");
        const Path part = scratchFile("part.onnx");
        user.frame(user.finding("attention").nodes | std::views::take(2) | std::ranges::to<std::vector>());
        user.press(QKeySequence("Ctrl+Shift+S"));
        user.chooseFile(part);
        QVERIFY(bytesOf(part).contains("name_scopes"));
        QCOMPARE(edits::nodesWithTraces(readModel(part)), 0);
    }
};

const Suite<OptimizingTest> optimizingTest;

} // namespace fuselens::tests

#include "optimizing_test.moc"
