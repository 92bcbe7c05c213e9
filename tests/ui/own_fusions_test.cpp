#include "tests/support/driver.h"

#include <QComboBox>
#include <QPlainTextEdit>

namespace fuselens::tests {
namespace {

QString ruleShown(Driver& user) {
    return user.widget<QPlainTextEdit>("Rule").toPlainText();
}

} // namespace

class OwnFusionsTest : public QObject {
    Q_OBJECT

private slots:
    void fromASelectionToAnExport() {
        Driver user;
        user.open(bert);
        user.frame({std::from_range, user.finding("gelu").nodes | std::views::take(3)});
        user.clickButton("Make fusion");
        user.type("acme.Gate");
        VERIFY_CONTAINS(ruleShown(user), "match Erf(x / 1.4142135) + 1\n  emit  acme.Gate(x)");
        QTRY_COMPARE(user.text("ruleStatus"), "2 matches");
        QCOMPARE(user.canvas().selected().findings.size(), 2);
        QCOMPARE(user.document().history().count(), 0);

        QTest::keyClick(&user.widget<QComboBox>("b2"), Qt::Key_End);
        user.settle();
        VERIFY_CONTAINS(ruleShown(user), "acme.Gate<b2 = b2>(x)");
        user.clickTab("Match");
        user.clickButton("Apply 2 matches");
        user.answer("Apply");
        user.clickButton("Keep");
        QCOMPARE(user.document().history().count(), 2);

        const Path out = scratchFile("out.onnx");
        user.press(QKeySequence::Save);
        user.chooseFile(out);
        VERIFY_CONTAINS(user.summary(), "against the source: same result");
        QCOMPARE(countOf(readModel(out), "Gate"), 2);
        QCOMPARE(differences(readModel(bert), readModel(out)), "");

        const Path report = scratchFile("report.html");
        user.pick("ft");
        user.chooseFile(report);
        for (const char* part :
             {"my-gate: 2 applied", "against the source: same result", "--recipe recipe.json", "&quot;rules&quot;:"})
            VERIFY_CONTAINS(qt(bytesOf(report)), part);

        user.press(QKeySequence::Save);
        QTest::keyClick(&user.widget<QWidget>("Your operators"), Qt::Key_Down);
        user.chooseFile(out, true);
        QCOMPARE(readModel(out).graphs().size(), 1);
        user.press(QKeySequence::Undo);
        QCOMPARE(user.finding("my-gate", 1).kind, Finding::Kind::Applicable);
    }

    void aSelectionWithAGapIsRefused() {
        Driver user;
        user.open(bert);
        const std::vector<NodeId> nodes = user.finding("gelu").nodes;
        user.frame({nodes[0]});
        user.clickNode(nodes[2], Qt::ControlModifier);
        user.press(QKeySequence("Ctrl+G"));
        VERIFY_CONTAINS(user.answer(), "would close a cycle");
    }

    void matchesFollowTheTypingAndMistakesAreShown() {
        Driver user;
        user.open(bert);
        user.pick("ui");
        QTRY_COMPARE(user.text("ruleStatus"), "0 matches");
        user.press(QKeySequence::SelectAll);
        user.type("rule root match Sqr(x) emit Pow(x, 0.5)");
        VERIFY_CONTAINS(user.text("ruleStatus"), "Line 1:17: there is no operator “Sqr”; did you mean “Sqrt”?");
        user.press(QKeySequence::SelectAll);
        user.type("rule root match Sqrt(x) emit Pow(x, 0.5)");
        QTRY_COMPARE(user.text("ruleStatus"), "5 matches");

        const Path file = scratchFile("mine.rule");
        user.clickButton("Save to a file…");
        user.chooseFile(file);
        VERIFY_CONTAINS(qt(bytesOf(file)), "Sqrt(x)");
        QCOMPARE(user.finding("root").key.fusion->source, file.string());
    }

    void aFileIsLoadedAgainWhenItIsSaved() {
        const Path file = writeFile(scratchFile("mine.rule"), "rule mine match Sqrt(x) emit Pow(x, 0.5)");
        Driver user;
        user.open(bert);
        user.press(QKeySequence("Ctrl+L"));
        user.chooseFile(file);
        const auto count = [&] {
            const ui::Snapshot& shown = *user.document().snapshot();
            return shown.survey.applicable(shown.revision.registry->findFusion("mine")).size();
        };
        QCOMPARE(count(), 5);
        writeFile(file, "rule mine\nmatch Erff(x) emit x");
        VERIFY_CONTAINS(user.text("notice"), "mine.rule:2:7:");
        QCOMPARE(count(), 5);
        std::filesystem::rename(writeFile(file.parent_path() / "next", "rule mine match Erf(x) emit acme.Erf(x)"),
                                file);
        QTRY_COMPARE(count(), 2);

        user.open(projectFile("tests/models/zoo/vit-op14.onnx"));
        QCOMPARE(count(), 2);
    }

    void theRuleBehindAMatchIsShownIfItHasOne() {
        Driver user;
        user.open(bert);
        user.clickRow(qt(user.finding("gelu").label(user.document().model())));
        user.clickButton("Rule");
        QVERIFY(ruleShown(user).startsWith("rule gelu"));
        user.clickButton("Close");
        user.press(Qt::Key_R);
        const QWidget& text = user.widget<QPlainTextEdit>("Rule");
        user.clickButton("Close");
        user.clickRow(qt(user.finding("layer-norm").label(user.document().model())));
        user.press(Qt::Key_R);
        QVERIFY(!text.isVisible());
    }
};

const Suite<OwnFusionsTest> ownFusionsTest;

} // namespace fuselens::tests

#include "own_fusions_test.moc"
