// A command loses none of the user's files, leaks none, and takes their names as they are.
#include "core/files/npy.h"
#include "tests/support/editing.h"
#include "tests/support/program.h"
#include "tests/support/protos.h"

#include <QJsonArray>

namespace fuselens::tests {

class OwnFilesTest : public QObject {
    Q_OBJECT

    static Path modelFile(const std::string& graph) {
        return writeFile(scratchFile("model.onnxtxt"), modelText(graph));
    }

private slots:
    void aSavedValueReplacesNothingButAnArray() {
        const Path model = modelFile("g (float[2] x) => (float[2] y) { y = Neg(x) }");
        const Path folder = model.parent_path();
        writeNpy(*Tensor::of(ElementType::Float32, {2}, {1, 2}), folder / "x.npy");
        writeFile(folder / "other.onnx.data", "weights");
        std::filesystem::create_hard_link(folder / "x.npy", folder / "link.npy");
        const auto save = [&](const Path& file) {
            return Run{"values",  model,
                       "--input", "x=" + (folder / "x.npy").string(),
                       "--save",  "y=" + (folder / "y.npy").string(),
                       "--save",  "y=" + file.string()}
                .code;
        };
        for (const Path& file : {model, folder / "x.npy", folder / "link.npy", folder / "other.onnx.data"}) {
            const std::string before = bytesOf(file);
            QCOMPARE(save(file), 1);
            QCOMPARE(bytesOf(file), before);
            QVERIFY(!std::filesystem::exists(folder / "y.npy"));
        }
        QCOMPARE(save(folder / "z.npy"), 0);
        QCOMPARE(save(folder / "z.npy"), 0);
    }

    void whatIsMadeFromAPrivateModelIsPrivate() {
        using enum std::filesystem::perms;
        const Path model = withExternalWeight("w.bin");
        std::filesystem::permissions(model, owner_read | owner_write);
        for (const Path& out : {model.parent_path() / "new.onnx", model}) {
            const Run run{"fuse", model, "-o", out, "--no-verify", "--json"};
            for (const char* key : {"output", "data"})
                QCOMPARE(std::filesystem::status(run[key].toString().toStdString()).permissions(),
                         owner_read | owner_write);
        }
    }

    void aReportThatCannotBeWrittenStopsTheExport() {
        const Path model = modelFile("g (float[n] x) => (float[n] y) { s = Sigmoid(x) y = Mul(x, s) }");
        const std::string before = bytesOf(model);
        const Run run{"fuse", model, "-o", model, "--report", model.parent_path() / "missing/report.html"};
        QCOMPARE(run.code, 1);
        VERIFY_CONTAINS(run.error, "report.html");
        QCOMPARE(bytesOf(model), before);
    }

    void namesMayHoldCommasAndEqualsSigns() {
        const Path model = modelFile(R"(g (float[1,2] "x=1") => (float[1,2] y) {
            ["elu,alpha=1"] "a,b" = Elu("x=1") "k=2" = Mul("a,b", "a,b") y = Neg("k=2") })");
        const Path out = scratchFile("out.onnx");
        const Run run{"edit",      model,
                      "-o",        out,
                      "--shape",   "x=1=n,2",
                      "--set",     "elu,alpha=1.alpha=0.5",
                      "--outputs", "a,b,k=2",
                      "--rename",  "k=2=m=3",
                      "--step",    R"({"edit": "metadata", "entries": {"a=b": "c"}})"};
        QVERIFY2(run.code == 0, qPrintable(run.error));
        QCOMPARE(declaredInterface(out), "x=1: float32 n×2 → a,b: float32 n×2, m=3: float32 n×2");
        QCOMPARE((Run{"values", model, "--save", "k=2=" + scratchFile("k=2.npy").string()}.code), 0);
        QCOMPARE((Run{"shrink", model, "-o", out, "--to", "float16", "--nodes", "elu,alpha=1", "--json"}["narrowed"]
                      .toArray()),
                 QJsonArray{"elu,alpha=1"});
    }

    void aDoubtIsAnsweredByTheFlagThatItsMessageGives() {
        const Path model = modelFile(R"(g (float[1,6] x) => (float[1,1] y) <int64[1] time = {1}, float six = {6}> {
            sum = ReduceSum(x, time) [mean] y = Div(sum, six) })");
        const Path out = scratchFile("out.onnx");
        const Run asked{"edit", model, "-o", out, "--shape", "x=1,seq"};
        QCOMPARE(asked.code, 1);
        VERIFY_CONTAINS(asked.error, "--baked mean=follow");
        QVERIFY(!std::filesystem::exists(out));
        QCOMPARE((Run{"edit", model, "-o", out, "--shape", "x=1,seq", "--baked", "mean=follow"}.code), 0);
        QCOMPARE(differences(modelOf("g (float[1,seq] x) => (float[1,1] y) { y = ReduceMean <axes = [1]> (x) }"),
                             readModel(out)),
                 "");
    }
};

const Suite<OwnFilesTest> ownFilesTest;

} // namespace fuselens::tests

#include "own_files_test.moc"
