// An export is right wherever it loads, and says where that is.
#include "core/probe/support.h"
#include "tests/support/editing.h"
#include "tests/support/protos.h"

namespace fuselens::tests {

class RuntimesTest : public QObject {
    Q_OBJECT

    static CheckedExport exportOf(const Model& model, const std::string& target) {
        return EditSession({model, target}).exportAfter(Step(applyAll()), scratchFile("out.onnx"), {}).exported;
    }

    static Model zoo(const std::string& name) { return readModel(projectFile("tests/models/zoo/" + name + ".onnx")); }

private slots:
    void theNewestFilesAreRun() {
        for (const int opset : {28, 29}) {
            const auto model = [&](const char* op) {
                return modelOf(formatted(
                    R"(<ir_version: 14, opset_import: ["" : {}]> g (float[n] x) => (float[n] y) {{ y = {}(x) }})",
                    opset, op));
            };
            QCOMPARE(differences(model("Relu"), model("Relu")), "");
            VERIFY_CONTAINS(differences(model("Relu"), model("Abs")), "differs");
            QCOMPARE(exportOf(model("Relu"), "ort-cpu").needs.release, opset == 28 ? "1.32" : "");
        }
    }

    void anExportSaysWhatItNeeds() {
        const Model swish = modelOf("g (float[n] x) => (float[n] y) { s = Sigmoid(x) y = Mul(x, s) }");
        VERIFY_CONTAINS(qt(exportOf(swish, "ort-cpu").summary()), "It now needs ONNX Runtime, 1.17 or later");
        VERIFY_CONTAINS(qt(exportOf(swish, "onnx").summary()), "It has none of ONNX Runtime's own operators");
    }

    /// Releases 1.20 and 1.21.0 misread a bias that the batch shares, and refuse a node with ten inputs.
    void aSharedBiasKeepsOldReleasesFromLoading() {
        const CheckedExport result = exportOf(readModel(bert), "ort-cpu");
        QCOMPARE(result.needs.release, "1.22");
        QCOMPARE(result.wholeModel.answer, CheckResult::Answer::Same);
    }

    /// Release 1.23.0 pairs them with the wrong queries.
    void sharedKeyHeadsKeepItFromLoadingTheStandardAttention() {
        QCOMPARE(exportOf(zoo("llama-cache-op14"), "onnx").needs.release, "1.24");
        QCOMPARE(exportOf(readModel(bert), "onnx").needs.release, "1.23");
    }

    void defaultsThatRuntimesReadDifferentlyAreWritten() {
        int seen = 0;
        for (const onnx::ModelProto proto = protoOf(exportOf(zoo("llama-cache-op14"), "ort-cpu").report.path);
             const auto& node : proto.graph().node())
            if (node.op_type() == "RotaryEmbedding" || node.op_type().contains("Normalization")) {
                ++seen;
                QVERIFY(std::ranges::any_of(node.attribute(), [](const auto& one) {
                    return one.name() == "interleaved" || one.name() == "epsilon";
                }));
            }
        QCOMPARE_GT(seen, 2);
    }

    void aTargetGetsOnlyWhatItRuns() {
        for (const char* target : {"ort-cuda", "ort-directml"})
            for (const char* name : {"llama-cache-op14", "t5-encoder-op13", "gpt2-op14"}) {
                const Revision revision{fused(zoo(name), "-", target), target};
                QCOMPARE(qt(joined(revision.targetWarnings(), "; ")), "");
                QVERIFY(
                    !qt(Support::of(revision.model, revision.targetEntry()).verdict(*revision.registry->target(target)))
                         .contains("cannot"));
            }
    }

    void aDisputedNumberIsNotFolded_data() {
        QTest::addColumn<QString>("graph");
        QTest::newRow("a window that starts in the padding") << R"(g (float[1,1,2,2] x) => (int64[4] y) {
            p = MaxPool <kernel_shape = [1,1], strides = [2,2], ceil_mode = 1> (x) y = Shape(p) })";
        QTest::newRow("a scale that is no binary fraction")
            << R"(g (float[1,1,10,10] x) => (int64[4] y) <float[4] s = {1,1,0.7,0.7}> {
            r = Resize(x, "", s) y = Shape(r) })";
        QTest::newRow("a product beyond int32") << R"(g (int32[1] x) => (int32[1] y) <int32[2] big = {100000, 100000}> {
            p = ReduceProd(big) y = Add(x, p) })";
    }

    void aDisputedNumberIsNotFolded() {
        QFETCH(QString, graph);
        const Model model = modelOf(graph.toStdString());
        QCOMPARE(fused(model).operatorCount(), 2);
    }

    void aNodeThatIsNotUnderstoodStays() {
        const Model model =
            modelOf("g (float[2,4] x) => (float[2,4] y) { [odd] y = com.microsoft.QuickGelu <beta = 2.0> (x) }");
        VERIFY_CONTAINS(errorOf([&] { sessionAfter(model, R"({"edit": "unfuse", "nodes": ["odd"]})"); }),
                        "the attribute beta = 2");
        const Model swish = modelOf("g (float[n] x) => (float[n] y) { s = Sigmoid <slope = 2.0> (x) y = Mul(x, s) }");
        QCOMPARE(countOf(fused(swish), "Sigmoid"), 1);
    }

    void ordinaryNodesAreLowered_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<int>("opset");
        QTest::newRow("Pad with axes")
            << R"(g (float[1,2,3] x) => (float[1,2,6] y) <int64[2] p = {1,2}, int64[1] a = {-1}> { y = Pad(x, p, "", a) })"
            << 11;
        const char* const resize = R"(g (float[1,1,2,3] x) => (float[1,1,4,6] y) <float[2] s = {2,2}> {
            y = Resize <axes = [2,3], coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"> (x, "", s) })";
        QTest::newRow("Resize with axes") << resize << 13;
        QTest::newRow("Resize as Upsample") << resize << 9;
    }

    void ordinaryNodesAreLowered() {
        QFETCH(QString, graph);
        QFETCH(int, opset);
        const std::string step = formatted(R"({{"edit": "opset", "opset": {}}})", opset);
        QCOMPARE(provenExportOf(sessionAfter(modelOf(graph.toStdString(), 18), step)).requiredOpset(), opset);
    }

    void loweredAttentionKeepsMaskedRowsAndItsCausalCorner() {
        const Model model =
            modelOf(R"(g (float[1,1,2,4] q, float[1,1,3,4] k, float[1,1,3,4] v) => (float[1,1,2,4] y, float[1,1,2,4] z)
            <bool[2,3] mask = {0,0,0,1,1,0}> { y = Attention(q, k, v, mask) z = Attention <is_causal = 1> (q, k, v) })",
                    23);
        QCOMPARE(countOf(provenExportOf(sessionAfter(model, R"({"edit": "opset", "opset": 17})")), "Attention"), 0);
    }

    void aModelIsCutInsideABranchOrWhereNoRankIsKnown() {
        const Model model = modelOf(R"(g (float[n,1] x, bool go) => (float[?,?] y) { any = Squeeze(x)
            y = If(go) <then_branch = t () => (float[?,?] a) { inner = Exp(x) a = Neg(inner) }, else_branch = e () => (float[?,?] b) { b = Add(x, any) }> })");
        for (const char* value : {"inner", "any"}) {
            const Model cut =
                provenExportOf(sessionAfter(model, formatted(R"({{"edit": "outputs", "values": ["{}"]}})", value)));
            QCOMPARE(cut.operatorCount(), 1);
        }
    }

    void supportSeesWhatKeepsAModelFromLoading() {
        for (const char* nodes : {"y = Relu <slope = 2> (x)", "y = Add(x, nowhere)"}) {
            const Revision revision{modelOf(formatted("g (float[2] x) => (float[2] y) {{ {} }}", nodes))};
            VERIFY_CONTAINS(qt(Support::of(revision.model, revision.targetEntry())
                                   .verdict(*revision.registry->target(Target::cpu))),
                            "cannot");
        }
        const Revision twoTypes{modelOf(R"(<ir_version: 8, opset_import: ["" : 17, "my" : 1]>
            g (float[2] x, double[2] d) => (float[2] y, double[2] e) { y = my.F(x) e = my.F(d) }
            <domain: "my", opset_import: ["" : 17]> F (a) => (b) { b = Softsign(a) })")};
        VERIFY_CONTAINS(
            qt(Support::of(twoTypes.model, twoTypes.targetEntry()).verdict(*twoTypes.registry->target(Target::cpu))),
            "cannot");
    }
};

const Suite<RuntimesTest> runtimesTest;

} // namespace fuselens::tests

#include "runtimes_test.moc"
