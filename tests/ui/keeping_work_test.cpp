#include "core/files/write.h"
#include "tests/support/driver.h"

#include <QLabel>
#include <QSettings>

namespace fuselens::tests {

namespace {

Path copyOfBert() {
    const Model model = readModel(bert);
    return exportModel(model, model, scratchFile("bert.onnx"), {.weights = Weights::Beside}).path;
}

int gelusOf(Driver& user) {
    return countOf(user.document().model(), "Gelu");
}

/// Leaves what a crash would, once a step of this fusion has been noted: the same files, and no lock.
void crashAfter(const char* fusion, const std::function<void(Driver&)>& revision) {
    namespace fs = std::filesystem;
    const Path recovery = Path(qgetenv("XDG_DATA_HOME").toStdString()) / "fuselens/recovery";
    const Path remains = scratchFile("remains");
    {
        Driver user;
        revision(user);
        const Path folder = *fs::directory_iterator(recovery);
        QTRY_VERIFY(fs::exists(folder / "model") && bytesOf(folder / "recipe.json").contains(fusion));
        QVERIFY(!ui::Recovery::leftover());
        fs::copy(folder, remains, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    }
    QVERIFY(fs::is_empty(recovery));
    fs::remove(remains / "lock");
    fs::rename(remains, recovery / "crashed");
}

} // namespace

class KeepingWorkTest : public QObject {
    Q_OBJECT

private slots:
    void undoWorksAfterExportingOverTheSource() {
        const Path path = copyOfBert();
        Driver user;
        user.open(path);
        for (const auto& key : {QKeySequence("Ctrl+Shift+Return"), QKeySequence(QKeySequence::Undo)}) {
            user.press(key);
            user.press(QKeySequence::Save);
            user.chooseFile(path, true);
            VERIFY_CONTAINS(user.summary(), "weights in ");
            QCOMPARE(differences(readModel(bert), readModel(path)), "");
        }
        QCOMPARE(countOf(readModel(path), "Erf"), 2);
        QVERIFY(!user.window.findChild<QLabel*>("notice")->isVisible());
    }

    void aFileThatChangesOffersToReloadAndRepeat() {
        const Path path = copyOfBert();
        Driver user;
        user.open(path);
        user.applyRow("gelu");
        writeFile(path, bytesOf(projectFile("resources/samples/convnext.onnx")));
        QCOMPARE(user.text("notice"), "bert.onnx has changed on disk.");
        user.clickButton("Reload and repeat my steps");
        QCOMPARE(gelusOf(user), 3);
    }

    void stepsThatTheChangedFileDoesNotTakeAreKept() {
        const Path path = copyOfBert();
        Driver user;
        user.open(path);
        user.clickNode(user.finding("gelu").nodes.back());
        user.press(QKeySequence("Ctrl+Return"));
        writeFile(path, bytesOf(projectFile("resources/samples/convnext.onnx")));
        QCOMPARE(user.text("notice"), "bert.onnx has changed on disk.");
        user.clickButton("Reload and repeat my steps");
        VERIFY_CONTAINS(user.answer(), "the model has no value");
        QCOMPARE(gelusOf(user), 1);
        QCOMPARE(user.document().history().count(), 1);
    }

    void aCrashAfterAnExportOverTheSourceRestoresWhatCameSince() {
        const Path path = copyOfBert();
        crashAfter("layer-norm", [&](Driver& user) {
            user.open(path);
            user.applyRow("gelu");
            user.press(QKeySequence::Save);
            user.chooseFile(path, true);
            VERIFY_CONTAINS(user.summary(), "Wrote");
            user.press(QKeySequence::Undo);
            user.applyRow("layer-norm");
        });
        Driver user;
        user.window.offerRecovery();
        user.clickButton("Restore them");
        QCOMPARE(countOf(user.document().model(), "LayerNormalization"), 5);
        QCOMPARE(gelusOf(user), 0);
        QCOMPARE(user.document().history().count(), 1);
    }

    void theNextStartRestoresWhatACrashLeft() {
        crashAfter("gelu", [](Driver& user) {
            user.open(bert);
            user.applyRow("gelu");
        });
        Driver user;
        user.window.offerRecovery();
        VERIFY_CONTAINS(user.text("notice"), "bert.onnx");
        user.clickButton("Restore them");
        QCOMPARE(gelusOf(user), 2);
        QVERIFY(user.window.isWindowModified());
        QVERIFY(!ui::Recovery::leftover());
    }

    /// Users have such files, so this text must always open.
    void storedSettingsOpen() {
        const std::string threeColumns =
            R"ini("@ByteArray(\0\0\0\xff\0\0\0\x1\0\0\0\x3\0\0\x1,\0\0\x2\xee\0\0\x1\x86\x1\xff\xff\xff\xff\x1\0\0\0\x1\0)")ini";
        QSettings settings;
        settings.sync();
        writeFile(settings.fileName().toStdString(), "[General]\nrecentFiles=/gone.onnx, " + bert.string() +
                                                         "\ntheme=2\n[window]\ncolumns=" + threeColumns);
        settings.sync();
        QCOMPARE(ui::theme::choice(), ui::theme::Choice::Dark);
        Driver user;
        user.clickButton("bert.onnx");
        QCOMPARE(user.document().model().source().path, bert);
        QCOMPARE(user.widget<QWidget>("Fusions").width(), 300);
    }

    void problemsAreListedAndLeadToTheirNodes() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[1] x) => (float[1] y) {
        [odd] a = Relu <alpha = 1.0> (x) [lost] y = Add(a, nothing) })")));
        VERIFY_CONTAINS(user.text("notice"), "2 problems");
        user.clickButton("List the problems");
        TRY_CONTAINS(user.text("Properties"), "which nothing defines");
        user.clickLink("lost");
        QCOMPARE(user.document().model().label(user.document().selection().items().node), "lost");
    }

    void aModelWithoutItsWeightsOpensAndSaysSo() {
        const Path path = copyOfBert();
        std::filesystem::remove(path.string() + ".data");
        Driver user;
        user.open(path);
        VERIFY_CONTAINS(user.text("notice"), "bert.onnx.data");
        QVERIFY(user.titles().contains("Erf"));
    }

    void namesStayText() {
        const std::string name = "<h1>&amp;'\t" + std::string(1'000'000, 'x');
        Driver user;
        user.open(
            writeFile(scratchFile("m.onnxtxt"),
                      replaced(modelText("g (float[1] X) => (float[1] y) { [X] y = Neg(X) }"), "X", '"' + name + '"')));
        user.clickNode(producerOf(user.document().model(), "y"));
        TRY_CONTAINS(user.text("Properties"), "name\n<h1>&amp;'");
        user.press(QKeySequence("Ctrl+Shift+N"));
        QCOMPARE_LT(user.canvas().scene().bounds().width(), 1000);
        QCOMPARE(user.window.width(), 1440);
    }
};

const Suite<KeepingWorkTest> keepingWorkTest;

} // namespace fuselens::tests

#include "keeping_work_test.moc"
