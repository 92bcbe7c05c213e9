#include "core/io/write.h"
#include "tests/support/driver.h"

#include <QDirIterator>
#include <QLabel>

namespace fuselens::tests {

namespace {

const Path bert = projectFile("resources/samples/bert.onnx");

Path copyOfBert() {
    const Model model = readModel(bert);
    return exportModel(model, model, scratchFile("bert.onnx"), {.weights = Weights::Beside}).path;
}

int gelusOf(Driver& user) {
    return countOf(user.document().model(), "Gelu");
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
            VERIFY_CONTAINS(user.answer(), "weights are beside it");
            QCOMPARE(differences(readModel(bert), readModel(path)), "");
        }
        QCOMPARE(countOf(readModel(path), "Erf"), 2);
        QVERIFY(!user.window.findChild<QLabel*>("notice")->isVisible());
    }

    void aFileThatChangesOffersToReloadAndRepeat() {
        const Path path = copyOfBert();
        Driver user;
        user.open(path);
        user.clickRow("gelu", 2);
        writeFile(path, bytesOf(projectFile("resources/samples/convnext.onnx")));
        QCOMPARE(user.text("notice"), "bert.onnx has changed on disk.");
        user.clickButton("Reload and repeat my steps");
        QCOMPARE(gelusOf(user), 3);
    }

    void theNextStartRestoresWhatACrashLeft() {
        const Path recovery = Path(qgetenv("XDG_DATA_HOME").toStdString()) / "fuselens/recovery";
        const Path remains = scratchFile("remains");
        {
            Driver user;
            user.open(bert);
            user.clickRow("gelu", 2);
            QTRY_VERIFY(
                QDirIterator(qt(recovery.string()), {"model"}, QDir::Files, QDirIterator::Subdirectories).hasNext());
            QVERIFY(!ui::Recovery::leftover());
            std::filesystem::copy(recovery, remains,
                                  std::filesystem::copy_options::recursive |
                                      std::filesystem::copy_options::copy_symlinks);
        }
        QVERIFY(std::filesystem::is_empty(recovery));
        // What a crash leaves: the same files, and a lock whose owner is gone.
        for (const auto& folder : std::filesystem::directory_iterator(remains))
            std::filesystem::remove(folder.path() / "lock");
        std::filesystem::rename(remains, recovery);

        Driver user;
        user.window.offerRecovery();
        VERIFY_CONTAINS(user.text("notice"), "bert.onnx");
        user.clickButton("Restore them");
        QCOMPARE(gelusOf(user), 2);
        QVERIFY(user.window.isWindowModified());
        QVERIFY(!ui::Recovery::leftover());
    }

    void problemsAreListedAndLeadToTheirNodes() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[1] x) => (float[1] y) {
        [odd] a = Relu <alpha = 1.0> (x) [lost] y = Add(a, nothing) })")));
        VERIFY_CONTAINS(user.text("notice"), "2 problems");
        user.clickButton("List the problems");
        TRY_CONTAINS(user.text("Properties"), "which nothing defines");
        user.clickLink("lost");
        QCOMPARE(user.document().model().label(user.document().selection().node), "lost");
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

const bool registered = registerSuite<KeepingWorkTest>();

} // namespace fuselens::tests

#include "keeping_work_test.moc"
