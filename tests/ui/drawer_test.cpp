// The drawer below the graph, the one Run in it, and the rows of the Export dialog.
#include "tests/support/driver.h"

#include <QAbstractButton>
#include <QApplication>
#include <QLineEdit>
#include <QSpinBox>
#include <QTreeView>

namespace fuselens::tests {

class DrawerTest : public QObject {
    Q_OBJECT

    static void run(Driver& user, const char* keys) {
        user.press(QKeySequence(keys));
        user.clickButton("Run", QApplication::activeModalWidget());
    }

    static void closeTab(Driver& user, const QString& title) {
        QTest::mouseClick(&user.widget<QAbstractButton>("Close " + title), Qt::LeftButton);
        user.settle();
    }

private slots:
    void theGraphKeepsHalfOfASmallWindowWhateverIsOpen() {
        Driver user({1280, 720});
        user.open(bert);
        user.applyRow("gelu");
        user.pick("us");
        run(user, "Ctrl+I");
        user.pick("mz");
        QTest::keyClick(&user.widget<QWidget>("Of"), Qt::Key_End);
        user.clickButton("Shrink", QApplication::activeModalWidget());
        user.pick("ui");
        user.clickNode(user.finding("layer-norm").nodes.back());
        for (const char* title : {"Match", "Rule", "Run", "Shrink", "Summary"}) {
            user.clickTab(title);
            QCOMPARE(user.frontTab(), title);
            QCOMPARE_GE(user.canvas().height(), 360);
            QCOMPARE(user.window.size(), QSize(1280, 720));
        }
    }

    void closingATabShowsTheOneBefore() {
        Driver user;
        user.open(bert);
        QCOMPARE(user.frontTab(), "");
        user.applyRow("gelu");
        user.pick("us");
        QCOMPARE(user.frontTab(), "Summary");
        user.press(Qt::Key_N);
        QCOMPARE(user.frontTab(), "Match");
        closeTab(user, "Match");
        QVERIFY(!user.document().selection().finding());
        QCOMPARE(user.frontTab(), "Summary");
        closeTab(user, "Summary");
        QCOMPARE(user.frontTab(), "");
    }

    void oneRunGivesResultsTimesAndValuesAtTheSameSizes() {
        Driver user;
        user.open(bert);
        user.applyRow("gelu");
        user.clickButton("Run");
        QTest::keySequence(&user.widget<QSpinBox>("seq"), QKeySequence::SelectAll);
        QTest::keyClicks(&user.widget<QSpinBox>("seq"), "13");
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("Verification"), "Both models give the same results");
        user.clickButton("Times");
        VERIFY_CONTAINS(user.text("latency"), "seq=13");
        user.clickButton("Values");
        const QAbstractItemModel& values = *user.widget<QTreeView>("Values").model();
        QTRY_VERIFY(values.rowCount() > 0);
        QCOMPARE(values.index(0, 3).data().toString(), "1×13");
    }

    void theColoursOnTheGraphAreThoseOfThePageInFront() {
        Driver user;
        user.open(bert);
        run(user, "Ctrl+I");
        QTRY_VERIFY(!user.canvas().marks().tints.empty());
        user.clickNode(user.finding("gelu").nodes.front());
        QCOMPARE(user.frontTab(), "Run");
        user.clickTab("Match");
        QTRY_VERIFY(user.canvas().marks().tints.empty());
        user.clickTab("Run");
        QTRY_VERIFY(!user.canvas().marks().tints.empty());
    }

    void aRunThatFailsLeavesNoEarlierResult() {
        Driver user;
        user.open(bert);
        user.applyRow("gelu");
        run(user, "Ctrl+R");
        VERIFY_CONTAINS(user.text("Verification"), "same results");
        user.clickButton("Inputs…");
        QTest::keySequence(&user.widget<QSpinBox>("seq"), QKeySequence::SelectAll);
        QTest::keyClicks(&user.widget<QSpinBox>("seq"), "9000");
        user.clickButton("Run", QApplication::activeModalWidget());
        user.answer();
        VERIFY_CONTAINS(user.text("runNote"), "Click Results to try again");
    }

    void theExportDialogAsksWhereTheWeightsGo() {
        Driver user;
        user.open(bert);
        user.clickButton("Export…");
        QTest::keyClick(&user.widget<QWidget>("Weights"), Qt::Key_End);
        const Path out = scratchFile("out.onnx");
        user.chooseFile(out);
        QVERIFY(std::filesystem::exists(out.string() + ".data"));
    }
};

const Suite<DrawerTest> drawerTest;

} // namespace fuselens::tests

#include "drawer_test.moc"
