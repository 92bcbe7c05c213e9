#include "core/files/check.h"
#include "core/files/write.h"
#include "core/session/steps/recipe.h"
#include "tests/support/protos.h"

namespace fuselens::tests {

namespace {

namespace fs = std::filesystem;

/// Something for a fusion to find beside whatever else a model holds.
const std::string silu = " s = Sigmoid(x) y = Mul(x, s) }";

Path saved(const onnx::ModelProto& proto) {
    return writeFile(scratchFile("m.onnx"), proto.SerializeAsString());
}

onnx::ModelProto parsed(const std::string& text) {
    return protoOf(writeFile(scratchFile("m.onnxtxt"), text));
}

void verifyFusesAndSurvives(const Path& path) {
    QCOMPARE(lossInExport(path), "");
    const Model model = readModel(path);
    const Model after = exported(fused(model, "quick-gelu"), model);
    QCOMPARE(countOf(after, "QuickGelu"), 1);
    QCOMPARE(after.operatorCount(), model.operatorCount() - 1);
}

} // namespace

class OrdinaryFilesTest : public QObject {
    Q_OBJECT

private slots:
    void whatWeDoNotInterpretIsKept_data() {
        QTest::addColumn<QString>("text");
        const auto row = [](const char* name, const std::string& header, const std::string& graph) {
            QTest::newRow(name) << qt("<" + header + ">" + graph + silu);
        };
        const std::string plain = "g (float[2] x) => (float[2] y) {";
        const std::string recent = R"(ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3, "acme" : 5])";
        row("IR 3 and opset 7", R"(ir_version: 3, opset_import: ["" : 7])", plain);
        row("newer than we know", R"(ir_version: 40, opset_import: ["" : 90])", plain + " f = Future <a = 1> (x)");
        row("an unknown domain", recent,
            "g (float[2] x) => (float[2] y, float[2] z) { z = acme.Thing <k = [1, 2]> (x)");
        row("ai.onnx.ml and maps", recent, R"(g (float[2] x, float[1, 2] p) => (float[2] y, seq(map(int64, float)) z) {
        z = ai.onnx.ml.ZipMap <classlabels_int64s = [0, 1]> (p))");
        row("sequences and optionals", recent,
            R"(g (float[2] x, optional(float[2]) o) => (float[2] y, seq(float[2]) z) {
        e = OptionalGetElement(o) z = SequenceConstruct(x, e))");
        row("strings", recent,
            R"(g (float[2] x, string[2] t) => (float[2] y, string[2] z) <string[2] w = {"a", "é"}> { z = StringConcat(t, w))");
        row("stale value_info", recent, "g (float[2] x) => (float[2] y) <int64[7, 7] gone, float[5] s> {");
    }

    void whatWeDoNotInterpretIsKept() {
        QFETCH(QString, text);
        verifyFusesAndSurvives(saved(parsed(text.toStdString())));
    }

    void narrowTypesAndSparseWeightsAreKept() {
        onnx::ModelProto proto = parsed(modelText("g (float[2] x) => (float[2] y) {" + silu, 21));
        for (const auto& [type, count] : {std::pair{onnx::TensorProto::INT4, 3999},
                                          {onnx::TensorProto::UINT4, 4000},
                                          {onnx::TensorProto::FLOAT8E4M3FN, 2000}}) {
            onnx::TensorProto& weight = *proto.mutable_graph()->add_initializer();
            weight.set_name(std::to_string(type));
            weight.set_data_type(type);
            weight.add_dims(count);
            weight.set_raw_data(std::string(2000, '\x21'));
        }
        onnx::SparseTensorProto& sparse = *proto.mutable_graph()->add_sparse_initializer();
        sparse.add_dims(5000);
        *sparse.mutable_values() = withLargeWeight().graph().initializer(0);
        sparse.mutable_indices()->set_data_type(onnx::TensorProto::INT64);
        sparse.mutable_indices()->add_dims(1000);
        sparse.mutable_indices()->set_raw_data(Tensor::of({std::from_range, std::views::iota(0Z, 1000Z)})->bytes());
        verifyFusesAndSurvives(saved(proto));
    }

    void aModelThatOnnxRuntimeOptimisedIsRaised() {
        const Model model = modelOf(R"(g (float[2, 2] x) => (float[2, 2] y) <float[2] w = {1, 2}> {
        n = LayerNormalization(x, w) y = com.microsoft.FusedMatMul <alpha = 0.5> (n, x) })",
                                    12);
        QCOMPARE(differences(model, exported(fused(model), model)), "");
    }

    void aHuggingFaceCacheOpens() {
        const Path blobs = withExternalWeight("weights.bin").parent_path();
        const Path snapshot = scratchFile("snap shot").parent_path();
        fs::rename(blobs / "weights.bin", blobs / "3f9a");
        fs::create_symlink(blobs / "3f9a", snapshot / "weights.bin");
        fs::create_symlink(blobs / "model.onnx", snapshot / "模型 é.ONNX");
        fs::permissions(snapshot, fs::perms::owner_write, fs::perm_options::remove);
        const Model model = readModel(snapshot / "模型 é.ONNX");
        fs::permissions(snapshot, fs::perms::owner_write, fs::perm_options::add);
        QCOMPARE(lastWeightOf(exported(model, model, "résultat 1.onnx")), 999.0);
    }

    void aFileForEachTensorBecomesOne() {
        const Path path = withExternalWeight("w");
        onnx::ModelProto proto = protoOf(path);
        onnx::TensorProto& second = *proto.mutable_graph()->add_initializer() = proto.graph().initializer(0);
        second.set_name("v");
        second.mutable_external_data(0)->set_value("v");
        writeFile(path.parent_path() / "v", std::string(4000, '\0'));
        const Model model = readModel(writeFile(path, proto.SerializeAsString()));
        const Model after = exported(model, model);
        QCOMPARE(after.source().files.size(), 2);
        QCOMPARE(lastWeightOf(after), 999.0);
        QCOMPARE(after[valueNamed(after, "v")].stored->numbers().back(), 0.0);
    }

    void aRecipeAsWindowsSavesItOpens() {
        const Path path =
            writeFile(scratchFile("r.json"),
                      "\xEF\xBB\xBF{\"fuselens_recipe\": 1,\r\n\"steps\": [{\"apply_all\": [\"gelu\"]}]}\r\n");
        QCOMPARE(describe(Recipe::read(path).steps.at(0)), "Apply all gelu");
    }
};

const Suite<OrdinaryFilesTest> ordinaryFilesTest;

} // namespace fuselens::tests

#include "ordinary_files_test.moc"
