// What an export looks like to other tools, and what it says of itself.
#include "core/files/check.h"
#include "core/files/write.h"
#include "tests/support/program.h"
#include "tests/support/protos.h"

namespace fuselens::tests {
namespace {

namespace fs = std::filesystem;

Model awkwardModel(const std::string& name) {
    return readModel(projectFile("tests/models/exports/" + name));
}

ExportReport exportBeside(const Model& model) {
    return exportModel(fused(model), model, scratchFile("out.onnx"), {.weights = Weights::Beside});
}

QString warningsOf(const ExportReport& report) {
    return qt(joined(report.warnings, "\n"));
}

} // namespace

class WritingTest : public QObject {
    Q_OBJECT

private slots:
    void whatShapeInferenceReadsStaysInside() {
        for (const char* name : {"write_split_sizes.onnxtxt", "write_sparse_indices.onnx"}) {
            const ExportReport report = exportBeside(awkwardModel(name));
            QCOMPARE(report.passedChecker, checkerComplaint(awkwardModel(name)).empty());
            QVERIFY(report.dataPath.empty());
        }
    }

    void weightsInTypedFieldsGoBesideToo() {
        const std::string numbers = joined(std::views::iota(0, 1000), ",", [](int i) { return std::to_string(i); });
        for (const char* type : {"float", "double", "int16", "uint64", "int64"}) {
            const Model model = modelOf(
                std::format("g ({0}[1, 1000] x) => ({0}[1, 1000] y) <{0}[1, 1000] w = {{{1}}}> {{ y = Add(x, w) }}",
                            type, numbers));
            const ExportReport report = exportBeside(model);
            QCOMPARE_LT(fs::file_size(report.path), 500U);
            QCOMPARE(lastWeightOf(readModel(report.path)), 999.0);
        }
    }

    void wholeFloatsStayFloatsInText() {
        for (const char* alpha : {"alpha = 2.0", "alpha: float = 2"}) {
            const Model model =
                modelOf(std::format("g (float[2] x) => (float[2] y) {{ y = LeakyRelu <{}> (x) }}", alpha));
            const ExportReport report = exportModel(model, model, scratchFile("out.onnxtxt"));
            QVERIFY(report.passedChecker);
            VERIFY_CONTAINS(qt(bytesOf(report.path)), "= 2.0>");
        }
    }

    void anEndingThatOnnxReadsAsTextGetsNoBinary() {
        const Model model = readModel(caseFile("ln_plain"));
        for (const char* name : {"x.json", "x.onnxjson", "x.pbtxt", "x.prototxt", "x.textproto", "x.txtpb"}) {
            const Path path = scratchFile(name);
            VERIFY_CONTAINS(errorOf([&] { exportModel(model, model, path); }), "use .onnx or .onnxtxt");
            QVERIFY(fs::is_empty(path.parent_path()));
        }
        QCOMPARE(exported(model, model, "x.pb").operatorCounts(), model.operatorCounts());
    }

    void aWrongOutputRankIsCorrectedWithAWarning() {
        const ExportReport report = exportBeside(awkwardModel("write_wrong_output_rank.onnxtxt"));
        QVERIFY(report.passedChecker);
        VERIFY_CONTAINS(warningsOf(report), "with rank 2, but it has rank 3");
    }

    void theRuntimesOwnNormDoesNotPassTheChecker() {
        const ExportReport report = exportBeside(awkwardModel("opset_kernel_lost.onnxtxt"));
        QVERIFY(!report.passedChecker);
        VERIFY_CONTAINS(warningsOf(report), "SimplifiedLayerNormalization");
    }

    void theDataOfAReplacedModelIsKeptAndNamed() {
        const Path path = withExternalWeight("model.onnx.data");
        const Path backup = path.parent_path() / "model.bak";
        const Model model = readModel(path);
        fs::copy(path, backup);
        VERIFY_CONTAINS(warningsOf(exportModel(model, model, path)), "model.onnx.data");
        QCOMPARE(lastWeightOf(readModel(backup)), 999.0);
        VERIFY_CONTAINS(warningsOf(exportModel(model, model, path, {.weights = Weights::Inside})), "model.onnx.2.data");
        QCOMPARE(warningsOf(exportModel(model, model, path)), "");
    }

    void theWeightsOfTheSourceAreNotWrittenOver() {
        const Path path = withExternalWeight("w.bin");
        const Model model = readModel(path);
        VERIFY_CONTAINS(errorOf([&] { exportModel(model, model, path.parent_path() / "w.bin"); }), "holds the weights");
        QCOMPARE(lastWeightOf(readModel(path)), 999.0);
    }

    void theWeightsOfAnotherModelAreNotWrittenOver() {
        const Path other = withExternalWeight("out.onnx.data");
        const Path folder = other.parent_path();
        const Model model = readModel(withExternalWeight("w.bin"));
        VERIFY_CONTAINS(errorOf([&] { exportModel(model, model, folder / "out.onnx.data"); }), "may hold the weights");
        QCOMPARE(exportModel(model, model, folder / "out.onnx").dataPath, folder / "out.onnx.2.data");
        QCOMPARE(lastWeightOf(readModel(other)), 999.0);
    }

    void aModelIsReplacedUnderAnyName() {
        const Model model = readModel(caseFile("ln_plain"));
        const Path path = writeFile(scratchFile("out.pb"), "");
        exportModel(model, model, path);
        exportModel(fused(model), model, path);
        QCOMPARE(countOf(readModel(path), "LayerNormalization"), 1);
    }
};

const Suite<WritingTest> writingTest;

} // namespace fuselens::tests

#include "writing_test.moc"
