#include "core/files/npy.h"
#include "tests/support/driver.h"

#include <QApplication>
#include <QLineEdit>
#include <QSemaphore>

namespace fuselens::tests {
namespace {

/// Fills in one field of the Run dialog, and gives the report.
QString verifyWith(Driver& user, const QString& field, const QString& text) {
    user.press(QKeySequence("Ctrl+R"));
    QTest::keyClicks(&user.widget<QLineEdit>(field), text);
    user.clickButton("Run", QApplication::activeModalWidget());
    return QApplication::activeModalWidget() ? user.answer() : user.text("Verification");
}

QStringList historyOf(Driver& user) {
    return user.document().session().recipe().steps |
           std::views::transform([](const Step& step) { return qt(describe(step)); }) | std::ranges::to<QStringList>();
}

} // namespace

class ExportingTest : public QObject {
    Q_OBJECT

private slots:
    void anExportIsRunUnlessTheUserDeclines() {
        Driver user;
        user.open(bert);
        user.applyRow("gelu");
        user.press(QKeySequence::Save);
        user.chooseFile(scratchFile("out.onnx"));
        VERIFY_CONTAINS(user.summary(), "against the source: same result");
        user.clickButton("Export…");
        QTest::keyClick(&user.widget<QWidget>("Check"), Qt::Key_Down);
        user.chooseFile(scratchFile("out.onnx"));
        VERIFY_CONTAINS(user.summary(), "against the source: not checked");
    }

    void theMatchToBlameIsShownAndTakenBack() {
        const Path ids = scratchFile("ids.npy");
        writeNpy(*Tensor::of({-1, 0})->reshaped({1, 2}), ids);
        Driver user;
        user.open(projectFile("tests/models/lookup.onnxtxt"));
        user.applyRow("embed-layer-norm");
        user.answer("Apply");
        user.applyRow("quick-gelu");
        VERIFY_CONTAINS(verifyWith(user, "Input ids", qt(ids.string())), "The results differ");

        const Path out = scratchFile("out.onnx");
        user.press(QKeySequence::Save);
        user.chooseFile(out);
        QCOMPARE(user.document().selection().items().node, producerOf(user.document().model(), "y"));
        QVERIFY(!std::filesystem::exists(out));
        VERIFY_CONTAINS(user.answer("Take it back and export"), "With embed-layer-norm at “norm”");
        VERIFY_CONTAINS(user.summary(), "against the source: same result");
        QCOMPARE(historyOf(user), QStringList({"Never embed-layer-norm at y", "Apply all quick-gelu"}));
        QCOMPARE(countOf(readModel(out), "LayerNormalization"), 1);
        QCOMPARE(countOf(readModel(out), "QuickGelu"), 1);
    }

    void applyAllRespectsNeverHere() {
        Driver user;
        user.open(bert);
        user.clickNode(user.finding("gelu").nodes.back());
        user.clickButton("Never here");
        QVERIFY(!user.window.isWindowModified());
        user.press(QKeySequence("Ctrl+Shift+Return"));
        QCOMPARE(countOf(user.document().model(), "Erf"), 1);
        user.clickNode(user.finding("gelu").nodes.back());
        user.clickButton("Allow again");
        user.press(QKeySequence("Ctrl+Shift+Return"));
        QCOMPARE(countOf(user.document().model(), "Erf"), 0);
    }

    void aToleranceDecidesWhatIsTheSame() {
        const auto scaling = [](const std::string& factor) {
            return writeFile(scratchFile("m.onnxtxt"), modelText("g (float[n] x) => (float[n] y) <float k = {" +
                                                                 factor + "}> { y = Mul(x, k) }"));
        };
        Driver user;
        user.open(scaling("1.01"));
        const QString other = qt(scaling("1.0").string());
        VERIFY_CONTAINS(verifyWith(user, "Compare with", other), "relative error 0.01");
        VERIFY_CONTAINS(verifyWith(user, "Tolerance", "1,5"), "a number of 0 or more");
        user.press(QKeySequence("Ctrl+R"));
        QTest::keyClicks(&user.widget<QLineEdit>("Compare with"), other);
        QTest::keyClicks(&user.widget<QLineEdit>("Tolerance"), "2e-2");
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("Verification"), "Both models give the same results");
    }

    void aJobWaitsForTheOneThatIsRunning() {
        Driver user;
        user.open(bert);
        QSemaphore gate;
        const Path first = scratchFile("first");
        const Path second = scratchFile("second");
        user.document().jobs().write(first, [&](const Progress& progress) {
            gate.acquire();
            progress("Writing", 0, 0); // which throws if the job was cancelled
            writeFile(first, "1");
        });
        user.document().jobs().write(second,
                                     [&](const Progress& /*progress*/) { writeFile(second, bytesOf(first) + "2"); });
        gate.release();
        user.settle();
        QCOMPARE(bytesOf(second), "12");
    }
};

const Suite<ExportingTest> exportingTest;

} // namespace fuselens::tests

#include "exporting_test.moc"
