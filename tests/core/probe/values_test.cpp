#include "core/probe/cost.h"
#include "core/probe/values.h"
#include "tests/support/models.h"

#include <cmath>

namespace fuselens::tests {
namespace {

Values valuesOn(const Model& model, const std::vector<std::vector<double>>& rows, const Model* other = nullptr) {
    RunSettings options;
    for (const std::vector<double>& row : rows)
        options.inputs.push_back({{"x", Tensor::of(ElementType::Float32, {std::ssize(row)}, row)}});
    return Values::of(model, other, options);
}

} // namespace

class ValuesTest : public QObject {
    Q_OBJECT

private slots:
    void aPlantedNaNAndAnOverflowAreFound() {
        const Model model =
            modelOf(R"(g (float[n] x) => (float[n] y) <float big = {3e4}, float lowest = {-3.4028235e38}> {
            mask = Mul(lowest, one) one = Div(x, x) scaled = Mul(x, big) root = Sqrt(scaled) y = Add(root, mask) })");
        const Values values = valuesOn(model, {{1, 2}, {4, -1, 1}});
        QCOMPARE(values.firstNotFinite()->value, valueNamed(model, "root"));
        QCOMPARE(values.firstOverflow()->value, valueNamed(model, "scaled"));
        const Statistics& scaled = values.find(valueNamed(model, "scaled"))->statistics;
        QCOMPARE((std::array{scaled.lowest, scaled.highest, scaled.mean}), (std::array{-3e4, 12e4, 4.2e4}));
        QCOMPARE(values.find(valueNamed(model, "y"))->statistics.notANumber, 1);
        QCOMPARE(values.elementsOf(model, valueNamed(model, "scaled"), {})->numbers(), std::vector<double>({3e4, 6e4}));
        QVERIFY(!valuesOn(model, {{1, 2}}).firstNotFinite());
    }

    void stagesKeepSequencesBodiesAndFarValues() {
        std::string chain = "v0 = Neg(x) parts = SplitToSequence(x) ";
        for (int step = 1; step <= 1000; ++step)
            chain += formatted("v{} = Add(v{}, one) {}", step, step - 1,
                               step == 600 ? "first = SequenceAt(parts, zero) " : "");
        const Model model = modelOf("g (float[n] x) => (float[n] y) <int64 zero = {0}, bool go = {1}> { one = Constant "
                                    "<value = float {1}> () " +
                                    chain +
                                    "y = If(go) <then_branch = t () => (float[n] a) { a = Sum(v1000, first, v1) }, "
                                    "else_branch = e () => (float[n] b) { b = Neg(x) }> }");
        QCOMPARE(valuesOn(model, {{5, 7}}).find(valueNamed(model, "y"))->statistics.highest, 995 + 5 - 4);
    }

    void twoModelsPartWhateverTheirNames() {
        const Model first =
            modelOf("g (float[n] x) => (float[n] y) { a = Neg(x) b = Elu <alpha = 1.0> (a) c = Exp(b) y = Neg(c) }");
        const Model second = modelOf(
            "g (float[n] in) => (float[n] out) { c = Neg(in) a = Elu <alpha = 2.0> (c) b = Exp(a) out = Neg(b) }");
        const Values values = valuesOn(first, {{1, -2}}, &second);
        QCOMPARE(values.find(valueNamed(first, "a"))->closeness->relativeError, 0);
        QCOMPARE(values.firstParting()->value, valueNamed(first, "b"));
        const Model original = readModel(bert);
        QVERIFY(!Values::of(fused(original), &original, RunSettings()).firstParting());
    }

    void costsAreFormulasOrNumbers() {
        const Model model =
            modelOf(R"(g (float[n, 3, 8, 8] x, float[4, 3, 3, 3] w, float[6, 5] m) => (float[n, 4, 6, 5] y) {
            c = Conv(x, w) t = Transpose <perm = [0, 1, 3, 2]> (c) p = MatMul(t, m) y = Relu(p) })");
        QCOMPARE(flopsOf(model), Dim::named("n") * (144 * 27 * 2 + 120 * 6 * 2 + 120));
        QCOMPARE(flopsOf(withSizes(model, {{"n", 2}})).value(), 2 * 9336);
        QCOMPARE(peakBytesOf(model), (Dim::named("n") * (192 + 144) + 108 + 30) * 4);

        const Model original = withSizes(readModel(bert), {{"batch", 1}, {"seq", 16}});
        const auto flops = [](const Model& some) { return static_cast<double>(flopsOf(some).value().value()); };
        QCOMPARE_LT(std::abs(flops(fused(original)) / flops(original) - 1), 0.05);
    }

    void aDecoderHasAFormulaHoweverItsAttentionIsWritten() {
        const Model original = readModel(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
        const auto flops = [](const Model& some) {
            const Dim formula = flopsOf(withSizes(some, {}));
            return formula.text() == "?" ? 0 : formula.magnitudeAt(64);
        };
        for (const Model& model :
             {fused(original), fused(original, "-", "onnx"), fused(fused(original), "group-query-attention")})
            QCOMPARE_LT(std::abs(flops(model) / flops(original) - 1), 0.2);
    }
};

const Suite<ValuesTest> valuesTest;

} // namespace fuselens::tests

#include "values_test.moc"
