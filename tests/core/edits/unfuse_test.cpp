// Unfusing, and setting the opset. ONNX Runtime's kernels are the measure.
#include "core/edits/conversions.h"
#include "core/model/graph/source.h"
#include "core/model/proto/schema.h"
#include "tests/support/editing.h"

#include <algorithm>

namespace fuselens::tests {
namespace {

bool isAllStandard(const Model& model) {
    return std::ranges::all_of(model.nodes(), [&](NodeId id) { return isStandard(model[id]); }) &&
           model.source().imports.empty();
}

Model atOpsetOf(const Model& model, int opset) {
    return provenExportOf(sessionAfter(model, formatted(R"({{"edit": "opset", "opset": {}}})", opset)));
}

} // namespace

class UnfuseTest : public QObject {
    Q_OBJECT

private slots:
    void aDefinitionComputesWhatTheKernelDoes_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<int>("opset");
        for (const QStringList& row : tableRows(projectFile("tests/models/definitions.tsv")))
            for (const int opset : {13, 21})
                QTest::addRow("%s %d", qPrintable(row[0]), opset)
                    << QString("g (%1) => (%2[?,?,?] y) { %3 }")
                           .arg(row[1], row[1].startsWith("float16") ? "float16" : "float", row[2])
                    << opset;
    }

    void aDefinitionComputesWhatTheKernelDoes() {
        QFETCH(QString, graph);
        QFETCH(int, opset);
        const Model result = provenExportOf(sessionAfter(modelOf(graph.toStdString(), opset), R"({"edit": "unfuse"})"));
        QVERIFY(isAllStandard(result));
        QCOMPARE(result.requiredOpset(), opset);
    }

    void aFunctionIsWrittenOutWithItsBodiesAndAttributes() {
        const Model original =
            readModel(writeFile(scratchFile("calls.onnxtxt"), R"(<ir_version: 9, opset_import: ["" : 17, "local" : 1]>
            g (float[n, 4] x, bool go) => (float[n, 4] y, float[n, 4] same) { a, b = local.Outer <slope = 0.5> (x, go) y, same = local.Outer(a, go) }
            <domain: "local", opset_import: ["" : 17, "local" : 1]> Outer <slope: float = 0.25> (x, go) => (y, z) {
                y = If(go) <then_branch = t () => (float[?, ?] a) { a = LeakyRelu <alpha: float = @slope> (x) },
                            else_branch = e () => (float[?, ?] b) { b = local.Inner <by: float = @slope> (x) }> z = Identity(x) }
            <domain: "local", opset_import: ["" : 17]> Inner <by> (p) => (q) { c = Constant <value_float: float = @by> () q = Add(p, c) })"));
        const Model result = provenExportOf(sessionAfter(original, R"({"edit": "unfuse"})"));
        QVERIFY(isAllStandard(result));
        QCOMPARE(result.graphs().size(), 5);
        QCOMPARE(countOf(provenExportOf(sessionAfter(original, R"({"edit": "unfuse", "nodes": ["a"]})")), "Outer"), 1);
    }

    void whatHasNoDefinitionStaysWithAWarning() {
        const Model model =
            modelOf("g (float[4, 4] x) => (float[4, 4] y) { a = com.microsoft.Gelu(x) y = com.microsoft.Inverse(a) }");
        VERIFY_CONTAINS(qt(sessionAfter(model, R"({"edit": "unfuse"})").record().summary()),
                        "com.microsoft.Inverse stays in 1 node, since it has no definition");
        VERIFY_CONTAINS(errorOf([&] { sessionAfter(model, R"({"edit": "unfuse", "nodes": ["y"]})"); }),
                        "it has no definition");
    }

    void theOpsetGoesDownAndUp_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<int>("lowest");
        const auto row = [](const char* nodes, int lowest) { QTest::newRow(nodes) << nodes << lowest; };
        row("a = Gelu(x) b = Mish(a) y = HardSwish(b)", 9);
        row("a = LayerNormalization(x, w) y = RMSNormalization(a, w)", 9);
        row("a = ReduceMax(x, last) b = Squeeze(a, last) y = Unsqueeze(b, last)", 7);
        row("a = Softmax <axis = 1> (x) y = LogSoftmax(a)", 7);
        row("a, b = Split <axis = 1, num_outputs = 2> (x) y = Concat <axis = -2> (b, a)", 7);
        row("s = Shape <start = -2> (x) t = Concat <axis = 0> (last, s) y = Reshape <allowzero = 1> (x, t)", 7);
        row("y = Trilu <upper = 0> (x)", 11);
        row("a = Pad(x, pads, half) y = Clip(a, half)", 7);
        row("a = Cast <to = 7> (x) b = Max(a, last) y = Cast <to = 1> (b)", 9);
        row(R"(y = Resize <mode = "linear"> (x, "", scales))", 11);
        row("q = Unsqueeze(x, last) a = Attention <is_causal = 1> (q, q, q) y = Squeeze(a, last)", 13);
    }

    void theOpsetGoesDownAndUp() {
        QFETCH(QString, nodes);
        QFETCH(int, lowest);
        const Model original =
            modelOf(R"(g (float[n, 3, 4] x, float[4] w) => (float[?, ?, ?] y) <int64[1] last = {-1}, float half = {0.5},
            int64[6] pads = {0, 1, 0, 0, 0, 2}, float[3] scales = {1, 1, 2}> {)" +
                        nodes.toStdString() + "}",
                    23);
        const Model low = atOpsetOf(original, lowest);
        QCOMPARE(low.requiredOpset(), lowest);
        QCOMPARE_LE(low.source().irVersion, 7);
        QCOMPARE(atOpsetOf(low, 21).requiredOpset(), 21);
    }

    void whatAnOpsetCannotSayIsNamed() {
        const Model model =
            modelOf("g (float[n, 4] x, int64[1] axes) => (float[?, ?] y) { [mean] y = ReduceMean(x, axes) }", 18);
        VERIFY_CONTAINS(errorOf([&] { atOpsetOf(model, 17); }),
                        "“mean” cannot be written for opset 17: its input “axes” must be a constant there");
        VERIFY_CONTAINS(errorOf([&] { atOpsetOf(model, 99); }), "from 7 to 28");
    }

    void aFusedModelGoesBackToTheStandard_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("target");
        for (const char* file : {"bert-dynamo-op18", "llama-cache-op14"})
            for (const char* target : {"ort-cuda", "onnx"})
                QTest::addRow("%s %s", file, target) << file << target;
    }

    void aFusedModelGoesBackToTheStandard() {
        QFETCH(QString, file);
        QFETCH(QString, target);
        const Model original = readModel(projectFile("tests/models/zoo/" + file.toStdString() + ".onnx"));
        EditSession session(Revision{original, target.toStdString()});
        session.perform(Recipe{{applyAll(), Edit(edits::Unfuse()), Edit(edits::SetOpset{13})}});
        const Model result = provenExportOf(session);
        QVERIFY(isAllStandard(result));
        QCOMPARE(result.requiredOpset(), 13);
    }
};

const Suite<UnfuseTest> unfuseTest;

} // namespace fuselens::tests

#include "unfuse_test.moc"
