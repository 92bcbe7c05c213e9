// Fusing raises the opset, and every other node must then compute what it did before.
#include "core/files/write.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

/// A Gelu, which needs opset 20 for the target onnx, followed by `nodes` that turn `a` into `y`.
Model afterGelu(const QString& nodes, int opset) {
    return modelOf(std::format(R"(g (float[2, 4, 6, 6] x) => (float[?, ?, ?, ?] y)
        <float root = {{1.4142135}}, float one = {{1}}, float half = {{0.5}}, float[4] scales = {{1, 1, 2, 1.5}},
         float[4] smaller = {{1, 1, 0.6, 0.6}}, float[4] w = {{1, 2, 3, 4}}, float[2] g2 = {{1, 2}}, float[0] none = {{}}> {{
        s = Div(x, root)
        e = Erf(s)
        gate = Add(e, one)
        h = Mul(x, half)
        a = Mul(h, gate)
        {} }})",
                               nodes.toStdString()),
                   opset);
}

} // namespace

class OpsetTest : public QObject {
    Q_OBJECT

private slots:
    void oldOperatorsKeepTheirMeaning_data() {
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("nodes");
        const auto row = [](int opset, const char* nodes) {
            QTest::addRow("%d %.200s", opset, nodes) << opset << nodes;
        };
        row(9, R"(y = Upsample <mode = "nearest"> (a, scales))");
        row(9, R"(y = Upsample <mode = "linear"> (a, scales))");
        row(10, R"(y = Resize <mode = "nearest"> (a, scales))");
        row(10, R"(y = Resize (a, smaller))");
        row(10, R"(y = Resize <mode = "linear"> (a, smaller))");
        row(11, R"(y = Resize <mode = "linear"> (a, none, scales))");
        row(9, "y = Slice <starts = [1], ends = [-1], axes = [2]> (a)");
        row(9, "y, i = TopK <k = 2> (a)");
        row(9, "y = Dropout <ratio = 0.3> (a)");
        row(9, "y = BatchNormalization (a, w, w, w, w)");
        row(9, "y = AveragePool <kernel_shape = [2, 2], pads = [1, 1, 1, 1]> (a)");
        row(10, "y, mask = Dropout (a)");
        row(11, "y = AveragePool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1, count_include_pad = 1> (a)");
        row(11, "y = AveragePool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (a)");
        row(11, "y = AveragePool <kernel_shape = [1, 3], pads = [0, 1, 0, 1], count_include_pad = 1> (a)");
        row(11, "y = MeanVarianceNormalization (a)");
        row(11, "y = LpNormalization (a)");
        row(10, "y = Clip <min = 0.1> (a)");
        row(10, "y = Pad <pads = [0, 0, 1, 2, 0, 0, 0, 1], value = 3.0> (a)");
        row(10, R"(y = Pad <mode = "reflect", pads = [0, 0, 1, 2, 0, 0, 0, 1]> (a))");
        row(11, "y = Softmax (a)");
        row(11, "p = Softmax <axis = 2> (a) u = Unsqueeze <axes = [0]> (p) y = Squeeze (u)");
        row(11, "y = Softmax <axis = 3> (a)");
        row(11, "y = LogSoftmax <axis = -2> (a)");
        row(11, "y = Hardmax <axis = -1> (a)");
        row(11, "p, y = Split <axis = 1, split = [1, 3]> (a)");
        row(13, "p, q, y = Split <axis = 2> (a)");
        row(11, "u = Unsqueeze <axes = [0, -1]> (a) y = Squeeze (u)");
        row(11, "y = ReduceSum <axes = [1]> (a)");
        row(13, "y = ReduceMax (a)");
        row(13, "y = ReduceL2 <axes = [-1, 1]> (a)");
        row(11, R"(c = Constant <value = bool {1}> ()
            y = If (c) <then_branch = t () => (float[?, ?, ?, ?] r) { r = Softmax <axis = 2> (a) },
                        else_branch = f () => (float[?, ?, ?, ?] r) { r = ReduceMin <axes = [1]> (a) }>)");
    }

    void oldOperatorsKeepTheirMeaning() {
        QFETCH(int, opset);
        QFETCH(QString, nodes);
        const Model original = afterGelu(nodes, opset);
        const Model result = exported(fused(original, "gelu", "onnx"), original);
        QCOMPARE(result[Model::mainGraph].opset, 20);
        QCOMPARE(differences(original, result), "");
    }

    void aNodeThatWouldChangeBlocksTheMatch_data() {
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("cause");
        const auto row = [](int opset, const char* nodes, const char* cause) {
            QTest::addRow("%d %.200s", opset, nodes) << opset << nodes << cause;
        };
        row(11, "[pick] y = Hardmax <axis = 1> (a)",
            "Gelu needs opset 20, and the Hardmax node pick cannot be converted to opset 20: it works on just one "
            "axis");
        row(17, "y = AveragePool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1, count_include_pad = 1> (a)",
            "windows at the edge");
        row(17, "y = AveragePool <kernel_shape = [3, 1], pads = [1, 0, 1, 0], count_include_pad = 1> (a)",
            "windows at the edge");
        row(9, "k, y = Dropout (a)", "its mask is read");
        row(11, "k, mask = Dropout (a) y = Where (mask, k, x)", "its mask is read");
        row(9, "y = Affine <alpha = 2.0, beta = 1.0> (a)", "ONNX Runtime has no Affine at opset 20");
    }

    void aNodeThatWouldChangeBlocksTheMatch() {
        QFETCH(int, opset);
        QFETCH(QString, nodes);
        QFETCH(QString, cause);
        const auto findings = survey({afterGelu(nodes, opset), "onnx"}, fusionsNamed("gelu"));
        QCOMPARE(findings.at(0).kind, Finding::Kind::Blocked);
        VERIFY_CONTAINS(qt(findings.at(0).reason), cause);
    }

    void aKernelIsLostForTheTargetsThatLackIt() {
        const auto loss = [](const char* op, int from, int to, const std::string& target) {
            return qt(Registry::builtIn()->target(target)->lossAt(to, Operators::builtIn()->named(op),
                                                                  {.op = op, .opset = from}));
        };
        for (const char* op : {"GlobalLpPool", "RoiAlign", "RandomNormalLike", "Multinomial", "Bernoulli"}) {
            QCOMPARE(loss(op, 17, 21, "ort-cpu"), "");
            VERIFY_CONTAINS(loss(op, 17, 22, "ort-cpu"), op);
        }
        QCOMPARE(loss("MaxPool", 12, 22, "ort-cpu"), "");
        QCOMPARE(loss("MaxPool", 12, 22, "ort-cuda"), "ort-cuda has no MaxPool at opset 22");
        QCOMPARE(loss("MaxPool", 22, 23, "ort-cuda"), "");
        QCOMPARE(loss("Mish", 18, 23, "onnx"), "");
    }

    void anOperatorThatTheRuntimeLacksDoesNotPass() {
        const auto obstacle = [](const char* domain, const char* op, ElementType type) {
            const Facts x{.type = type};
            const Node node{.op = op, .domain = domain, .opset = 17};
            return qt(Registry::builtIn()->target("ort-cpu")->obstacleTo(Operators::builtIn()->of(node), node, {&x}));
        };
        QCOMPARE(obstacle("", "Erf", ElementType::Float16), "");
        QCOMPARE(obstacle("", "Erf", ElementType::Float64), "ort-cpu has no Erf kernel for float64");
        QCOMPARE(obstacle("", "Mish", ElementType::Float32), "ort-cpu has no Mish kernel at opset 17");
        QCOMPARE(obstacle("com.microsoft", "GemmFastGelu", ElementType::Float32), "ort-cpu has no GemmFastGelu kernel");
        QCOMPARE(obstacle("acme", "Snake", ElementType::Float32), "");
    }

    void aFunctionAndItsModelRiseTogether() {
        const std::string text = bytesOf(projectFile("tests/models/exports/opset_older_function.onnxtxt"));
        for (const auto& [outer, inner] : {std::pair{17, 15}, {15, 17}, {14, 15}}) {
            const Model original = modelOf(replaced(
                replaced(text.substr(text.find("<ir_version")), R"("" : 15])", std::format(R"("":{}])", inner)),
                R"("" : 17,)", std::format(R"("":{},)", outer)));
            const ExportReport report = exportModel(fused(original), original, scratchFile("out.onnx"));
            QVERIFY2(report.passedChecker, report.summary().c_str());
            QCOMPARE(report.opset.after, 17U);
            QCOMPARE(report.operators.at("LayerNormalization").after, 1U);
        }
    }

    void theOpsetStaysWhenNothingNeedsMore() {
        const Model original = afterGelu("y = Softmax (a)", 11);
        QCOMPARE(exported(fused(original, "gelu"), original)[Model::mainGraph].opset, 11);
    }
};

const Suite<OpsetTest> opsetTest;

} // namespace fuselens::tests

#include "opset_test.moc"
