// Whole models in float16.
#include "core/shrink/rounding/halves.h"
#include "tests/support/shrinking.h"

#include <cmath>

namespace fuselens::tests {

class Float16Test : public QObject {
    Q_OBJECT

private slots:
    void float16LeavesWhatOtherInputsWouldSpoil_data() {
        QTest::addColumn<QString>("inputs");
        QTest::addColumn<QString>("constants");
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("kept");
        const auto row = [](const char* name, const char* inputs, const std::string& constants, const char* nodes,
                            const char* kept) { QTest::newRow(name) << inputs << qt(constants) << nodes << kept; };
        row("a guard", "", "float tiny = {1e-12}",
            "[square] q = Mul(h, h) [mean] m = ReduceMean <axes = [1]> (q) [guard] g = Add(m, tiny) [root] r = Sqrt(g) "
            "[norm] y = Div(h, r)",
            "square mean guard root norm");
        row("a floor before a logarithm", "", "float tiny = {1e-10}",
            "a = Abs(h) [floor] f = Max(a, tiny) [log] l = Log(f) y = Neg(l)", "floor log");
        row("angles", ", float[16, 1] positions", weightsText("rates", {1, 96}),
            "[outer] angles = MatMul(positions, rates) [cos] c = Cos(angles) m = ReduceMean <axes = [1]> (c) y = "
            "Mul(h, m)",
            "outer cos");
        row("class numbers", "", "float unused = {0}",
            "best = ArgMax <axis = 1> (h) number = Cast <to = 1> (best) [join] y = Concat <axis = 1> (h, number)",
            "join");
        row("a mask that hides nothing here", ", int64[16, 32] mask", "float one = {1}, float huge = {-1e9}",
            "m = Cast <to = 1> (mask) gaps = Sub(one, m) bias = Mul(gaps, huge) [hide] s = Add(h, bias) [softmax] y = "
            "Softmax(s)",
            "hide softmax");
        row("a mask that the caller makes", ", float[16, 32] bias", "float unused = {0}",
            "[hide] s = Add(h, bias) [softmax] y = Softmax(s)", "hide softmax");
    }

    void float16LeavesWhatOtherInputsWouldSpoil() {
        QFETCH(QString, inputs);
        QFETCH(QString, constants);
        QFETCH(QString, nodes);
        QFETCH(QString, kept);
        const Model model = modelOf(QString("g (float[16, 32] x%1) => (float[?, ?] y) <%2, %3> { h = MatMul(x, w) %4 }")
                                        .arg(inputs, qt(weightsText("w", {32, 32})), constants, nodes)
                                        .toStdString());
        QCOMPARE(keptIn(model, searched(model, {.precision = "float16", .runs = false})), kept);
    }

    void float16LeavesWhatOverflows() {
        const Model model = layersWith(1e5, 32);
        const Shrinking found = searched(model, within("float16", 0.9999));
        QCOMPARE(keptIn(model, found), "up down");
        VERIFY_CONTAINS(qt(found.summary()), "saves space and no time");
        VERIFY_CONTAINS(qt(found.summary()), "That is weak evidence");
        const Model result = shrunk(model, found);
        QCOMPARE(declaredInterface(result.source().path), "x: float32 16×32 → y: float32 16×32");
        QCOMPARE(countOf(result, "Cast"), 4);
    }

    void float16IsMeasuredWithTheRoundingOfAGpu() {
        const Model model = modelOf("g (float[64] x) => (float[64] y) <float far = {2000}> { [away] a = Add(x, far) "
                                    "[back] b = Sub(a, far) y = Tanh(b) }");
        const Shrinking found = searched(model, within("float16", 0.999));
        QCOMPARE(found.kept().size(), 2);
        QCOMPARE(found.lowered(), std::vector{producerOf(model, "y")});
    }

    void noCastFollowsAnother() {
        for (const char* file : {"bert-dynamo-op18", "llama-cache-op14"}) {
            const Model model = fused(readModel(projectFile(formatted("tests/models/zoo/{}.onnx", file))));
            const Model result = shrunk(model, searched(model, within("float16")));
            for (const NodeId id : result.nodes())
                if (const Node* earlier = result.producerOf(result[id].input(0));
                    result[id].is("Cast") && earlier && isFloating(result[result[id].input(0)].facts.type))
                    QVERIFY2(!earlier->is("Cast"), result.label(id).c_str());
            QCOMPARE_GT(cosineBetween(model, result), 0.999);
        }
    }

    void writtenOutNormsStillLoadWithOptimisations() {
        for (const int opset : {11, 14}) {
            const Model model = modelOf(
                R"(g (float[2, 4] x) => (float[2, 4] y) <float two = {2}, float e = {0.01}, float[4] w = {1, 2, 3, 4}> {
                s = Pow(x, two) v = ReduceMean <axes = [-1]> (s) a = Add(v, e) r = Sqrt(a) n = Div(x, r) t = Mul(n, w)
                s2 = Pow(t, two) v2 = ReduceMean <axes = [-1]> (s2) a2 = Add(v2, e) r2 = Sqrt(a2) n2 = Div(t, r2) y = Mul(n2, w) })",
                opset);
            QCOMPARE_GT(searched(model, within("float16")).cosine(), 0.9999);
        }
    }

    void float16RoundsAsTheCompilerDoes() {
        std::vector<double> numbers{0,        -0.0,    65504,   65519.9,   65520,       -1e30,
                                    HUGE_VAL, 0x1p-24, 0x1p-25, 0x1.8p-24, 1 + 0x1p-11, 1 + 0x3p-11};
        for (const double spread : {1e-7, 1e-4, 1.0, 3e4})
            numbers.append_range(normalNumbers(2000, spread, 1));
        const TensorPtr wide = Tensor::of(ElementType::Float32, {std::ssize(numbers)}, numbers);
        const std::string wanted = Tensor::of(ElementType::Float16, wide->dims, wide->numbers())->bytes();
        QVERIFY(asFloat16(wide)->bytes() == wanted && asFloat16(wide)->bytes(6, 100) == wanted.substr(6, 100));
        const TensorPtr half = asFloat16(wide);
        QVERIFY(std::ranges::equal(floatsOf(*half), half->numbers()));
    }

    void weightsInALoopAndScalesOfBlocksAreHalved() {
        const Model loop = modelOf(formatted(R"(g (float[4, 32] x) => (float[4, 32] y) <int64 turns = {{3}}, {}> {{
            y = Loop(turns, "", x) <body = step (int64 i, bool go, float[4, 32] h) => (bool on, float[4, 32] next) {{
                on = Identity(go) p = MatMul(h, w) next = Tanh(p) }}> }})",
                                             weightsText("w", {32, 32})));
        const Model blocks = provenExportOf(
            sessionAfter(modelOf(formatted("g (float[4, 64] x) => (float[4, 256] y) <{}> {{ y = MatMul(x, w) }}",
                                           weightsText("w", {64, 256}))),
                         R"({"edit": "shrink", "to": "int4"})"));
        for (const auto& [model, saved] : {std::pair{loop, 2 * 32 * 32}, {blocks, 2 * 2 * 256}}) {
            const Model result = shrunk(model, searched(model, within("float16")));
            QCOMPARE_GE(Parameters::of(model).bytes - Parameters::of(result).bytes, saved - 24);
            QCOMPARE_GT(cosineBetween(model, result), 0.9999);
        }
    }
};

const Suite<Float16Test> float16Test;

} // namespace fuselens::tests

#include "float16_test.moc"
