#include "core/files/check.h"
#include "tests/support/lines.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class ShapesTest : public QObject {
    Q_OBJECT

private slots:
    void infers_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("facts");
        QTest::newRow("-1") << "t = Constant <value = int64[2] {-1, 8}> () y = Reshape(x, t)" << "float32 b·s×8";
        QTest::newRow("shape arithmetic") << R"(n = Shape(x) first = Gather(n, zero) second = Gather(n, one)
            both = Mul(first, second) t = Concat <axis = 0> (both, two, minus) y = Reshape(x, t))"
                                          << "float32 b·s×2×4";
        QTest::newRow("parts of size 0") << "none = Squeeze(zero) all = SplitToSequence <axis = 2> (x, none) y = Neg(x)"
                                         << "float32 b×s×8";
        QTest::newRow("concat") << "y = Concat <axis = 1> (x, x)" << "float32 b×2·s×8";
        QTest::newRow("slice") << "y = Slice(x, one, minus, two)" << "float32 b×s×6";
        QTest::newRow("matmul") << "t = Transpose <perm = [0, 2, 1]> (x) y = MatMul(x, t)" << "float32 b×s×s";
        QTest::newRow("reduce") << "y = ReduceMean <axes = [1], keepdims = 0> (x)" << "float32 b×8";
        QTest::newRow("libonnx") << "y = ArgMax <axis = 2> (x)" << "int64 b×s×1";
        QTest::newRow("Einsum broadcasts")
            << R"(u = ReduceMean <axes = [0]> (x) y = Einsum <equation = "bij,bkj->bik"> (u, x))" << "float32 b×s×s";
        QTest::newRow("empty auto_pad") << R"(w = Constant <value = float[1, 1, 3] {1, 2, 3}> ()
            u = ReduceMean <axes = [1]> (x) y = Conv <auto_pad = "", pads = [1, 1]> (u, w))"
                                        << "float32 b×1×8";
        QTest::newRow("state that a Loop keeps") << R"(n = Squeeze(two) y = Loop (n, "", x)
            <body = f (int64 i, bool c, float[] a) => (bool d, float[] z) { d = Identity(c) z = Neg(a) }>)"
                                                 << "float32 b×s×8";
        QTest::newRow("state that grows") << R"(n = Squeeze(two) y = Loop (n, "", x)
            <body = f (int64 i, bool c, float[] a) => (bool d, float[] z) { d = Identity(c) z = Concat <axis = 1> (a, x) }>)"
                                          << "float32 b×?×8";
        QTest::newRow("contrib") << "y = com.microsoft.FastGelu(x)" << "float32 b×s×8";
        QTest::newRow("unknown operator") << "u = com.microsoft.Unheard(x) y = Add(u, x)" << "float32";
    }

    void infers() {
        QFETCH(QString, nodes);
        QFETCH(QString, facts);
        const Model model = modelOf(R"(g (float[b, s, 8] x) => (float[?] out)
            <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] minus = {-1}> { )" +
                                    nodes.toStdString() + " out = Identity(y) }");
        QCOMPARE(qt(model[valueNamed(model, "y")].facts.text()), facts);
    }

    void everyNormOfBertHasItsShape() {
        const Model model = fused(readModel(projectFile("resources/samples/bert.onnx")), "layer-norm");
        QCOMPARE(countOf(model, "LayerNormalization"), 5);
        for (const NodeId id : model.nodes())
            if (model[id].is("LayerNormalization"))
                QCOMPARE(model[model[id].inputs[0]].facts.text(), "float32 batch×seq×32");
    }

    void onlySomeSizesAreTakenNotToBeZero() {
        const Model model =
            modelOf(R"(g (float[b, s, 8] x, float[b, seen, 8] memory, bool[s] keep) => (float[?, ?, 8] y)
            <int64[1] one = {1}, int64[1] end = {9223372036854775807}> {
            y = Concat <axis = 1> (memory, x) shifted = Slice(x, one, end, one) kept = Compress <axis = 1> (x, keep) })");
        const auto reachesOne = [&](const char* name) {
            return model[valueNamed(model, name)].facts.shape->at(1).isAtLeast(1);
        };
        QVERIFY(!reachesOne("memory") && !reachesOne("shifted") && !reachesOne("kept"));
        QVERIFY(reachesOne("x") && reachesOne("y"));
    }

    void theCheckerFollowsShapesThroughManyBranches() {
        const std::string text =
            "g (float[2, 3] v0, bool c) => (float[3, 2] y) <int64[2] t = {-1, 2}> {"
            "u = Constant <value = int64[2] {3, -1}> ()" +
            linesOf(300,
                    [](int i) {
                        return std::format("v{1} = If (c) <then_branch = t () => (float[] a) {{ a = Neg(v{0}) }},"
                                           "else_branch = e () => (float[] b) {{ b = Abs(v{0}) }}>",
                                           i, i + 1);
                    }) +
            " y = Reshape(v300, t) }";
        for (const std::string& valid : {text, replaced(text, "(v300, t)", "(v300, u)")}) {
            QCOMPARE(checkerComplaint(modelOf(valid)), "");
            VERIFY_CONTAINS(qt(checkerComplaint(modelOf(replaced(valid, "float[3, 2] y", "float[3, 5] y")))), "differ");
        }
    }

    void aStaleDeclarationGivesNoSizes() {
        const Model model =
            modelOf("g (float[n] x) => (float[n] y) <float[7] u> { u = com.microsoft.Unheard(x) y = Neg(u) }");
        QCOMPARE(model[valueNamed(model, "u")].facts.text(), "float32 ?");
    }
};

const Suite<ShapesTest> shapesTest;

} // namespace fuselens::tests

#include "shapes_test.moc"
