// All that is around the graph.
#include "tests/support/driver.h"
#include "ui/canvas/icons.h"
#include "ui/dialogs/dialogs.h"
#include "ui/panels/welcome.h"

#include <QClipboard>
#include <QComboBox>
#include <QScreen>
#include <QSpinBox>
#include <QTextBrowser>
#include <QToolButton>
#include <QTreeWidget>

namespace fuselens::tests {

class FrameTest : public QObject {
    Q_OBJECT

private slots:
    void theGraphHasMostOfASmallWindow() {
        Driver user({1280, 720});
        user.open(bert);
        QCOMPARE_GT(user.canvas().height(), 580);
        user.clickNode(user.finding("gelu").nodes.front());
        user.clickButton("Apply all");
        QCOMPARE(user.window.size(), QSize(1280, 720));
        QCOMPARE_GE(user.canvas().width(), 1280 * 6 / 10);
    }

    void aRunRemembersItsSizes() {
        Driver user;
        user.open(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
        user.press(QKeySequence("Ctrl+R"));
        QVERIFY(
            user.window.screen()->availableGeometry().contains(QRect({}, QApplication::activeModalWidget()->size())));
        QTest::keyClick(&user.widget<QComboBox>("Sizes"), Qt::Key_Down);
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("latency"), "=128");

        user.press(QKeySequence("Ctrl+T"));
        QCOMPARE(user.widget<QComboBox>("Sizes").currentText(), "One token after 128");
        QCOMPARE(user.widget<QSpinBox>("batch").value(), 1);
    }

    void aLongMessageStaysOnTheScreen() {
        Driver user;
        ui::showMessage(&user.window, QMessageBox::Warning, (QString(300, 'x') + "\n").repeated(300));
        QTRY_VERIFY(QApplication::activeModalWidget());
        QVERIFY(
            user.window.screen()->availableGeometry().contains(QRect({}, QApplication::activeModalWidget()->size())));
        user.answer();
    }

    void thePaletteRunsACommandAndTheKeysAreListed() {
        Driver user;
        user.open(bert);
        user.press(QKeySequence("Ctrl+K"));
        QTest::keyClicks(&user.widget<QWidget>("Filter"), "all app");
        QTest::keyClick(&user.widget<QWidget>("Filter"), Qt::Key_Return);
        user.settle();
        QCOMPARE(countOf(user.document().model(), "Erf"), 0);

        user.press(Qt::Key_F1);
        const auto found = user.widget<QTreeWidget>("Keys").findItems("Next match", Qt::MatchContains);
        QCOMPARE(found.at(0)->text(1), "N, F8");
        QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Escape);
    }

    void namesAreCopiedAndDocumentationIsRendered() {
        Driver user;
        user.open(
            writeFile(scratchFile("m.onnxtxt"), modelText("g (float[1] x) => (float[1] y) { [sum] y = Add(x, x) }")));
        user.clickOn("x");
        user.press(QKeySequence::Copy);
        QCOMPARE(QApplication::clipboard()->text(), "x");
        user.clickOn("Add");
        user.press(QKeySequence::Copy);
        QCOMPARE(QApplication::clipboard()->text(), "sum");
        const QString page = user.text("Properties");
        QVERIFY(page.contains("supports multidirectional") && !page.contains("**") && !page.contains(".md"));
    }

    void aRelayoutCanBeCancelled() {
        Driver user;
        user.open(bert);
        const QStringList before = user.titles();
        // The button shows only after a while, which this model does not take.
        const auto buttons = user.window.findChildren<QToolButton*>();
        connect(&user.document(), &ui::Document::busyChanged, *std::ranges::find(buttons, "Cancel", &QToolButton::text),
                &QToolButton::click, Qt::SingleShotConnection);
        user.press(QKeySequence("Ctrl+3"));
        QTest::qWait(100);
        QCOMPARE(user.titles(), before);
        QCOMPARE(user.document().navigation().viewpoint().folding.base, Folding::Base::Nothing);
    }

    void iconsAreDrawnAtEachScaleAndSamplesHavePictures() {
        const QImage icon = ui::iconNamed("undo").pixmap({20, 20}, 3).toImage();
        QCOMPARE(icon.size(), QSize(60, 60));
        QCOMPARE(icon.pixelColor(25, 22).alpha(), 255);
        for (const ui::Sample& sample : ui::samples)
            QVERIFY2(!QImage(":/" + sample.picture()).isNull(), sample.file);
    }
};

const Suite<FrameTest> frameTest;

} // namespace fuselens::tests

#include "frame_test.moc"
