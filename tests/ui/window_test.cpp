#include "tests/support/driver.h"
#include "ui/canvas/theme.h"
#include "ui/panels/welcome.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QMimeData>
#include <QProcess>
#include <QTreeView>
#include <QUrl>

namespace fuselens::tests {
namespace {

const Path nearMisses = projectFile("resources/samples/near-misses.onnxtxt");

NodeId lastNodeOf(Driver& user, const std::string& fusion, std::size_t index = 0) {
    return user.document().model()[user.finding(fusion, index).key.result].producer;
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void theMainJob() {
        Driver user;
        user.open(bert);
        const auto count = [&](const char* op) { return countOf(user.document().model(), op); };
        QCOMPARE(user.window.windowTitle(), "bert.onnx[*] — Fuselens");

        const Finding gelu = user.finding("gelu", 1);
        user.clickNode(gelu.nodes[1]);
        QVERIFY(user.document().selection().items().findings == std::set{gelu.key});
        QCOMPARE(user.widget<QTreeView>("Fusions").selectionModel()->selectedRows().value(0).data().toString(),
                 "2.  layer.1 · intermediate");
        QCOMPARE(user.text("title"), "gelu · layer.1 · intermediate · match 2 of 2");
        user.clickButton("Before and after");
        QCOMPARE(user.cards("Before", ui::theme::removed), QStringList({"Add", "Div", "Erf", "Mul", "Mul"}));
        QCOMPARE(user.cards("After", ui::theme::added), QStringList{"Gelu"});
        TRY_CONTAINS(user.text("proof"), "✓ same result");

        const auto place = [&] {
            return user.canvas().toView(user.canvas().scene().spotOf(gelu.key.result).rect.center()).toPoint();
        };
        const QPoint before = place();
        user.clickButton("Apply");
        QCOMPARE(count("Gelu"), 1);
        QCOMPARE_LE((place() - before).manhattanLength(), 2);
        QVERIFY(user.window.isWindowModified());
        QCOMPARE(user.text("title"), "gelu · applied");
        QTRY_COMPARE(user.cards("Before", ui::theme::removed).size(), 5);

        user.press(QKeySequence::Undo);
        QCOMPARE(count("Gelu"), 0);
        QVERIFY(!user.window.isWindowModified());
        user.clickButton("Redo");
        QCOMPARE(count("Gelu"), 1);

        user.clickButton("Apply all");
        QCOMPARE(count("Erf") + count("ReduceMean"), 0);
        TRY_CONTAINS(user.text("Total nodes"), "153 → 44");

        const Path out = scratchFile("fused.onnx");
        user.press(QKeySequence::Save);
        user.chooseFile(out);
        VERIFY_CONTAINS(user.summary(), "passes the ONNX checker");
        QVERIFY(!user.window.isWindowModified());
        QCOMPARE(readModel(out).operatorCount(), user.document().model().operatorCount());
        QCOMPARE(differences(readModel(bert), readModel(out)), "");
    }

    void theListChoosesAppliesAndSwitchesOff() {
        Driver user;
        user.open(bert);
        const Finding norm = user.finding("layer-norm", 4);
        user.clickRow(qt(norm.label(user.document().model())));
        QVERIFY(user.canvas().visibleArea().contains(user.canvas().scene().areaOf(norm)));
        VERIFY_CONTAINS(user.text("details"), "epsilon = 1e-12");

        user.clickNode(lastNodeOf(user, "gelu"), Qt::ControlModifier);
        user.clickButton("Apply 2 matches");
        QCOMPARE(countOf(user.document().model(), "Sqrt"), 4);
        QCOMPARE(countOf(user.document().model(), "Erf"), 1);
        user.applyRow("layer-norm");
        QCOMPARE(countOf(user.document().model(), "Sqrt"), 0);

        user.toggleFusion("gelu");
        user.clickButton("Apply all");
        QCOMPARE(countOf(user.document().model(), "Erf"), 1);
    }

    void aNearMissIsExplainedAndRemedied() {
        Driver user;
        user.open(nearMisses);
        user.clickNode(lastNodeOf(user, "layer-norm"));
        QCOMPARE(user.text("explanation"), "8 of 9 nodes match; the exponent of “norm_power” is 4, and must be 2.");
        user.press(QKeySequence("Ctrl+/"));
        TRY_CONTAINS(user.text("Properties"), "must be 2");

        user.clickNode(lastNodeOf(user, "gelu"));
        user.clickButton("Treat input defaults as constants");
        QCOMPARE(user.finding("gelu").kind, Finding::Kind::Applicable);
        user.press(QKeySequence::Undo);
        QCOMPARE(user.finding("gelu").kind, Finding::Kind::NearMiss);
    }

    void aBlockedMatchIsPreviewedAndOffersItsTarget() {
        Driver user;
        user.open(caseFile("qgelu_plain"));
        user.press(Qt::Key_F8);
        user.press(Qt::Key_B);
        QCOMPARE(user.cards("After", ui::theme::added), QStringList{"QOrderedGelu"});
        user.clickButton("Switch to ort-cuda");
        QCOMPARE(user.widget<QComboBox>("Target").currentText(), "ort-cuda");
        user.press(QKeySequence("Ctrl+Return"));
        QCOMPARE(user.document().model().operatorCount(), 1);
    }

    void aMatchInAFunctionIsBroughtIntoView() {
        Driver user;
        user.open(caseFile("gelu_in_function"));
        user.clickRow("gelu");
        QVERIFY(user.canvas().scene().spotOf(user.finding("gelu").key.result));
        user.press(QKeySequence("Alt+Up"));
        QVERIFY(!user.canvas().scene().spotOf(user.finding("gelu").key.result));
    }

    void theCopiedCommandAndTheRecipeRepeatTheClicks() {
        const Path model = writeFile(scratchFile("it's mine.onnx"), bytesOf(bert));
        const Path recipe = scratchFile("clicks.json");
        Driver user;
        user.open(model);
        user.clickNode(lastNodeOf(user, "gelu"));
        user.press(QKeySequence("Ctrl+Return"));
        user.applyRow("layer-norm");
        const auto clicked = user.document().model().operatorCounts();
        user.pick("fc");
        user.chooseFile(recipe);
        QCOMPARE(QProcess::execute("sh", {"-c", qt("'" + std::string(fuselensProgram) + "'") +
                                                    QApplication::clipboard()->text().mid(8)}),
                 0);
        QCOMPARE(readModel(model.parent_path() / "it's mine-fused.onnx").operatorCounts(), clicked);

        user.open(bert);
        user.answer("Discard");
        user.pick("fl");
        user.chooseFile(recipe);
        QCOMPARE(user.document().model().operatorCounts(), clicked);
        QCOMPARE(user.document().history().count(), 2);
    }

    void verifyGoesToTheFirstDivergence() {
        Driver user;
        user.open(nearMisses);
        user.clickButton("Apply all");
        user.press(QKeySequence("Ctrl+R"));
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("Verification"), "Both models give the same results");

        const Path other = writeFile(scratchFile("other.onnxtxt"), replaced(bytesOf(nearMisses), "Erf(", "Tanh("));
        user.press(QKeySequence("Ctrl+R"));
        QTest::keyClicks(&user.widget<QLineEdit>("Compare with"), qt(other.string()));
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("Verification"), "The first value that diverges is “e”");
        QCOMPARE(user.document().model()[user.document().selection().items().value].name, "e");
    }

    void failuresLoseNothingAndClosingAsks() {
        Driver user;
        user.open(nearMisses);
        user.clickButton("Apply all");
        user.open(writeFile(scratchFile("empty.onnx"), ""));
        user.answer("Discard");
        VERIFY_CONTAINS(user.answer(), "empty.onnx: the file is empty");
        user.press(QKeySequence::Save);
        user.chooseFile(scratchFile("missing") / "out.onnx");
        VERIFY_CONTAINS(user.answer(), "out.onnx");
        QCOMPARE(countOf(user.document().model(), "LayerNormalization"), 2);

        user.press(QKeySequence("Ctrl+Q"));
        user.answer("Cancel");
        QVERIFY(user.window.isVisible());
        user.press(QKeySequence("Ctrl+Q"));
        user.answer("Discard");
        QTRY_VERIFY(!user.window.isVisible());
    }

    void aDroppedFileOpensAndBecomesRecent() {
        const Path model = writeFile(scratchFile("dropped.onnxtxt"),
                                     modelText(R"(g (float[1] "<b>x</b>") => (float[1] y) { y = Neg("<b>x</b>") })"));
        {
            Driver user;
            QMimeData data;
            data.setUrls({QUrl::fromLocalFile(qt(model.string()))});
            QDragEnterEvent enter(QPointF(500, 400), Qt::CopyAction, &data, Qt::LeftButton, {});
            QDropEvent drop({500, 400}, Qt::CopyAction, &data, Qt::LeftButton, {});
            QApplication::sendEvent(&user.window, &enter);
            QApplication::sendEvent(&user.window, &drop);
            user.settle();
            TRY_CONTAINS(user.text("Properties"), "<b>x</b>");
        }
        Driver user;
        user.clickButton("dropped.onnxtxt");
        QCOMPARE(user.document().model().source().path, model);
    }

    void theSamplesShowEveryFoundingFusion() {
        std::set<std::string> shown;
        for (const ui::Sample& sample : ui::samples) {
            Driver user;
            user.clickButton(sample.title);
            for (const Finding& finding : user.document().snapshot()->survey.findings())
                if (finding.match)
                    shown.insert(finding.key.fusion->name);
        }
        for (const char* name :
             {"gelu", "layer-norm", "layer-norm-nchw", "layer-norm-tf", "reshape", "bias-add", "qordered-gelu"})
            QVERIFY2(shown.contains(name), name);
    }
};

const Suite<WindowTest> windowTest;

} // namespace fuselens::tests

#include "window_test.moc"
