// Each form on each kind of layer that it takes, and the forms that each target gets.
#include "core/probe/support.h"
#include "core/run/samples/samples.h"
#include "core/shrink/forms/offers.h"
#include "tests/support/shrinking.h"

#include <algorithm>
#include <cmath>

namespace fuselens::tests {
namespace {

/// The model with every layer in this form that takes it, adapted to generated sets.
Model inForm(const Model& model, const Form& form) {
    std::vector<KeptNode> kept;
    edits::Shrink edit{.scales = "float16", .samples = "any"};
    const FormOffers offers(model, {}, true, [](const Layer& /*layer*/) { return true; });
    for (const Layer& layer : layersOf(model, kept))
        if (offers.obstacleTo(form, layer).empty()) {
            edit.weights.push_back(Place::of(model, layer.weights));
            edit.forms.push_back(form.name);
        }
    if (edit.forms.empty())
        return model;
    EditSession session(Revision{model});
    session.checkOn(samplesFor(model, {}, 4));
    session.perform(Edit(edit));
    return exported(session.model(), model);
}

/// Returns how many forms the model takes. Throws if one is far from the model, or does not store it in few bits.
int checkedFormsOf(const Model& model) {
    int count = 0;
    for (const Form& form : Form::all()) {
        const Model result = inForm(model, form);
        const auto bytes = static_cast<double>(Parameters::of(result).bytes);
        if (Parameters::of(result).bytes == Parameters::of(model).bytes)
            continue;
        const double bits = 8 * bytes / static_cast<double>(Parameters::of(model).count);
        const double cosine = cosineBetween(model, result);
        if (cosine < (form.grid.bits == 4 ? 0.97 : 0.998) || bits > 1.65 * form.grid.bits + 3)
            throw Error("{} gives a cosine of {} with {} bits for a weight", form.name, cosine, bits);
        ++count;
    }
    return count;
}

} // namespace

class FormsTest : public QObject {
    Q_OBJECT

private slots:
    void eachFormKeepsEachKindOfLayerClose_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<int>("forms");
        const auto row = [](const char* name, const char* ends, const std::string& weights, const char* nodes,
                            int forms) {
            QTest::newRow(name) << qt(formatted("g {} <{}> {{ {} }}", ends, weights, nodes)) << forms;
        };
        const auto w = [](const Integers& dims) { return weightsText("w", dims); };
        row("a product", "(float[2, 5, 64] x) => (float[2, 5, 24] y)", w({64, 24}), "y = MatMul(x, w)", 13);
        row("a Gemm of odd sizes", "(float[5, 75] x) => (float[5, 19] y)", w({19, 75}) + ", " + weightsText("b", {19}),
            "y = Gemm <transB = 1, alpha = 0.5, beta = 2.0> (x, w, b)", 11);
        row("a convolution", "(float[1, 8, 6, 6] x) => (float[1, 8, 4, 4] y)", w({8, 8, 3, 3}), "y = Conv(x, w)", 7);
        row("a transposed convolution", "(float[1, 40, 3] x) => (float[1, 4, 5] y)", w({40, 4, 3}),
            "y = ConvTranspose(x, w)", 4);
        row("a table of any width", "(int64[2, 9] i) => (float[2, 9, 50] y)", w({30, 50}), "y = Gather(w, i)", 4);
        row("a table of three blocks", "(int64[9] i) => (float[9, 96] y)", w({30, 96}), "y = Gather(w, i)", 5);
        row("a tied table", "(int64[2, 9] i) => (float[2, 9, 50] y)", w({50, 64}),
            "e = Gather(w, i) t = Transpose(w) y = MatMul(e, t)", 8);
        row("a matrix for each head", "(float[2, 1, 5, 40] x) => (float[2, 3, 5, 8] y)", w({3, 40, 8}),
            "y = MatMul(x, w)", 4);
        row("weights on the left", "(float[40, 5] x) => (float[24, 5] y)", w({24, 40}), "y = MatMul(w, x)", 4);
        row("an Einsum", "(float[5, 40] x) => (float[5, 3, 8] y)", w({3, 40, 8}),
            R"(y = Einsum <equation = "bd,hdk->bhk"> (x, w))", 4);
        row("an LSTM", "(float[3, 2, 32] x) => (float[3, 1, 2, 32] y)",
            w({1, 128, 32}) + ", " + weightsText("r", {1, 128, 32}), "y = LSTM <hidden_size = 32> (x, w, r)", 4);
        row("behind a Reshape and an Identity", "(float[5, 64] x) => (float[5, 64] y)",
            w({4096}) + ", int64[2] square = {64, 64}",
            "m = Reshape(w, square) again = Identity(m) h = MatMul(x, m) y = MatMul(h, again)", 13);
        row("in a branch", "(float[5, 64] x) => (float[5, 24] y)", w({64, 24}),
            "s = ReduceSum <keepdims = 0> (x) c = Equal(s, s) y = If(c) <then_branch = t () => (float[5, 24] a) { a = "
            "MatMul(x, w) }, else_branch = e () => (float[5, 24] b) { n = Neg(x) b = MatMul(n, w) }>",
            8);
    }

    void eachFormKeepsEachKindOfLayerClose() {
        QFETCH(QString, graph);
        QFETCH(int, forms);
        int count = 0;
        QCOMPARE(errorOf([&] { count = checkedFormsOf(modelOf(graph.toStdString())); }), "no error");
        QCOMPARE(count, forms);
    }

    void aSourceInFloat16KeepsItsTypes() {
        const Model wide =
            modelOf(formatted("g (int64[9] i) => (float[9, 50] y) <{}> {{ e = Gather(w, i) t = Transpose(w) "
                              "h = MatMul(e, t) y = MatMul(h, v) }}",
                              weightsText("w", {50, 64}) + ", " + weightsText("v", {50, 50})));
        const Model half = provenExportOf(sessionAfter(
            wide, R"({"edit": "shrink", "to": "float16"}, {"edit": "type", "value": "y", "type": "float16"})"));
        QCOMPARE_GE(checkedFormsOf(half), 6);
    }

    void eachTargetGetsFormsThatItRuns_data() {
        QTest::addColumn<QString>("int8");
        QTest::addColumn<QString>("int4");
        QTest::newRow("ort-cpu") << "int8-weights int8-qdq int8" << "int4 int4-weights int4";
        QTest::newRow("ort-cpu@1.20") << "int8-weights int8-qdq int8" << "int4-weights int4-weights int4";
        QTest::newRow("onnx") << "int8-weights int8-qdq int8" << "int4-weights int4-weights int4-dequantized";
        QTest::newRow("ort-cuda") << "int8-weights int8-weights int8-blocks" << "int4 int4-weights int4";
        QTest::newRow("ort-webgpu") << "int8-weights int8-weights int8-blocks" << "int4 int4-weights int4";
        QTest::newRow("openvino") << "int8-weights int8-inputs int8-inputs"
                                  << "int4-weights int4-weights int4-dequantized";
        QTest::newRow("ort-qnn") << "int8-weights int8-qdq int8-qdq" << "int4-weights int4-weights int4-weights";
        QTest::newRow("tensorrt") << "int8-dequantized int8-symmetric int8-symmetric"
                                  << "int8-dequantized int4-weights int4-symmetric";
    }

    void eachTargetGetsFormsThatItRuns() {
        QFETCH(QString, int8);
        QFETCH(QString, int4);
        const Model model = modelOf(formatted(
            R"(g (float[1, 8, 8, 64] x, int64[8] i) => (float[1, 8, 8, 24] y) <{}, {}, {}> {{ e = Gather(table, i) s = Add(x, e)
            c = Conv <pads = [1, 1, 1, 1]> (s, w) r = Relu(c) y = MatMul(r, v) }})",
            weightsText("table", {20, 64}), weightsText("w", {8, 8, 3, 3}), weightsText("v", {64, 24})));
        const std::vector<Feed> sets = setsOf({1, 8, 8, 64}, 4);
        for (const auto& [precision, forms] : {std::pair{"int8", int8}, {"int4", int4}}) {
            const Shrinking found = searched(model, within(precision, 0.9, sets), QTest::currentDataTag());
            QCOMPARE(formsIn(found), forms);
            const Model result = shrunk(model, found, sets);
            const Support support = Support::of(result, *Registry::builtIn()->target(QTest::currentDataTag()));
            QCOMPARE(qt(joined(support.groups, "; ", [](const auto& group) { return group.lack.reason; })), "");
            QCOMPARE_GT(cosineBetween(model, result, samplesFor(model, {.inputs = sets}, 1).front()), 0.98);
        }
    }

    void codesOfIntegerKernelsCannotSaturate() {
        const Model model = layersWith(1, 0);
        const std::vector<Feed> sets = setsOf({16, 32}, 4);
        const Model result = shrunk(model, searched(model, within("int8", 0.9, sets)), sets);
        QCOMPARE(countOf(result, "MatMulInteger"), 4);
        for (const ValueId id : result.values())
            if (const TensorPtr codes = result[id].stored; codes && codes->type == ElementType::Int8)
                QVERIFY(std::ranges::all_of(codes->numbers(), [](double code) { return std::abs(code) <= 64; }));
    }

    /// The runtime would round its weights with one scale, which the large one makes far too coarse.
    void aFloatConvolutionBetweenPairsKeepsItsWeights() {
        const Integers dims{16, 16, 1, 1};
        const Model model = modelOf(formatted(
            "g (float[1, 16, 4, 4] x) => (float[1, 16, 4, 4] y) <{}, {}, {}> {{ a = Conv(x, u) b = Conv(a, v) c = "
            "Conv(b, w) y = Neg(c) }}",
            weightsText("u", dims, [](std::size_t index) { return index < 16 ? 0 : 1; }), weightsText("w", dims),
            weightsText("v", dims, [](std::size_t index) { return index == 0 ? 1e4 : 1; })));
        ShrinkOptions options = within("int8", 0.99, setsOf({1, 16, 4, 4}, 8));
        options.pins[producerOf(model, "b")] = "float32";
        QCOMPARE(formsIn(searched(model, options)), "int8-qdq float32 int8-qdq");
    }

    void fusingLaterLeavesTheWeightsSmallAndRight() {
        const Model model = modelOf(formatted("g (float[4, 256] x) => (float[4, 128] y) <{}> {{ y = MatMul(x, w) }}",
                                              weightsText("w", {256, 128})));
        for (const char* name : {"int8-weights", "int4-weights", "float16-weights", "int4", "int8-blocks"}) {
            const Model small = inForm(model, Form::named(name));
            QCOMPARE_LE(Parameters::of(fused(small)).bytes, Parameters::of(small).bytes + 1024);
            QCOMPARE_GT(cosineBetween(small, fused(small)), 0.9999);
        }
    }

    void int8TakesADeadFilterAndABiasOfHigherRank() {
        const auto isAlive = [](std::size_t index) { return index < 72 ? 1e-12 : 1; };
        const Model convolution = modelOf(formatted(
            "g (float[1, 8, 6, 6] x) => (float[1, 16, 4, 4] y) <{}, {}> {{ r = Relu(x) c = Conv(r, w, b) y = Neg(c) }}",
            weightsText("w", {16, 8, 3, 3}, isAlive), weightsText("b", {16}, [](std::size_t) { return 20; })));
        const Feed set{{"x", Tensor::of(ElementType::Float32, {1, 8, 6, 6}, normalNumbers(288, 1, 1))}};
        QVERIFY(searched(convolution, within("int8", 0, {set})).cosine() > 0.999);
        const Model product = modelOf(
            formatted("g (float[16, 32] x) => (float[1, 16, 32] y) <{}, {}> {{ h = MatMul(x, w) y = Add(h, b) }}",
                      weightsText("w", {32, 32}), weightsText("b", {1, 1, 32})));
        QVERIFY(searched(product, within("int8")).cosine() > 0.999);
    }

    void anInt4TableStatesItsZeroPointsAndCanBeUnfused() {
        const Model model = modelOf(formatted("g (int64[n] ids) => (float[n, 96] y) <{}> {{ y = Gather(w, ids) }}",
                                              weightsText("w", {16, 96})));
        const Model narrow = provenExportOf(sessionAfter(model, R"({"edit": "shrink", "to": "int4"})"));
        QCOMPARE(narrow[producerOf(narrow, "y")].inputs.size(), 4);
        QVERIFY(cosineBetween(model, narrow) > 0.99);
        QCOMPARE(countOf(provenExportOf(sessionAfter(narrow, R"({"edit": "unfuse"})")), "GatherBlockQuantized"), 0);
    }
};

const Suite<FormsTest> formsTest;

} // namespace fuselens::tests

#include "forms_test.moc"
