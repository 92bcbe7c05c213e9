#include "core/probe/values.h"
#include "core/run/samples/samples.h"
#include "core/shrink/forms/quantized_weights.h"
#include "core/shrink/shrinking.h"
#include "tests/support/editing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace fuselens::tests {
namespace {

Shrinking searched(const Model& model, const ShrinkOptions& options) {
    return Shrinking::find(model, *Registry::builtIn()->target(Target::cpu), options);
}

std::vector<double> normalNumbers(std::size_t count, double spread, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<double> numbers(count);
    for (std::normal_distribution<double> draw(0, spread); double& number : numbers)
        number = draw(random);
    return numbers;
}

/// "float[4, 4] w = {…}". `gain` is by the index of an element.
std::string weightsText(const std::string& name, const Integers& dims,
                        const std::function<double(std::size_t)>& gain = {}) {
    std::vector<double> numbers = normalNumbers(*elementCount(dims), 0.18, std::hash<std::string>()(name));
    for (std::size_t index = 0; gain && index < numbers.size(); ++index)
        numbers[index] *= gain(index);
    return formatted("float{} {} = {{{}}}", dims, name,
                     joined(numbers, ",", [](double number) { return formatted("{:e}", number); }));
}

/// Four products, between the second and third of which some channels are so many times larger.
Model layersWith(double gain, std::size_t channels) {
    const auto up = [=](std::size_t index) { return index % 32 < channels ? gain : 1; };
    const auto down = [=](std::size_t index) { return index / 32 < channels ? 1 / gain : 1; };
    return modelOf(formatted(
        "g (float[16, 32] x) => (float[16, 32] y) <{}, {}, {}, {}> {{ [first] a = MatMul(x, w0) [up] b = MatMul(a, w1) "
        "[down] c = MatMul(b, w2) t = Tanh(c) [last] y = Gemm <transB = 1, alpha = 0.5> (t, w3, x) }}",
        weightsText("w0", {32, 32}), weightsText("w1", {32, 32}, up), weightsText("w2", {32, 32}, down),
        weightsText("w3", {32, 32})));
}

QString keptIn(const Model& model, const Shrinking& found) {
    return qt(joined(found.kept, " ", [&](const Shrinking::Kept& kept) { return model.label(kept.node); }));
}

/// Through the checked export.
Model shrunk(const Model& model, const Shrinking& found) {
    EditSession session(Revision{model});
    session.perform(found.edit.value());
    return provenExportOf(sessionAfter(model, qt(session.recipe().text()).section('\n', 3, 3).toStdString()));
}

/// Of the first outputs. It is computed here, so that a fault in the product's own measure cannot hide a bad result.
double cosineBetween(const Model& model, const Model& result) {
    const Feed feed = samplesFor(model, {}, 1).front();
    const auto outputOf = [&](const Model& one) { return LoadedModel(one, {}).run(feed).front().numbers(); };
    const std::vector<double> want = outputOf(model);
    const std::vector<double> got = outputOf(result);
    const auto dot = [](const auto& a, const auto& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    return want.size() == got.size() ? dot(want, got) / std::sqrt(dot(want, want) * dot(got, got)) : 0;
}

} // namespace

class ShrinkTest : public QObject {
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
        QCOMPARE(keptIn(model, searched(model, {.runs = false})), kept);
    }

    void whatLiesBehindAMuteOutputIsMeasured_data() {
        QTest::addColumn<QString>("output");
        QTest::addColumn<QString>("nodes");
        QTest::newRow("masked logits") << "float[16, 32] y"
                                       << "k = Constant <value_float = -100.0> () low = Less(x, x) odd = Trilu(low) "
                                          "all = Not(odd) shown = Trilu(all) y = Where(shown, h, k)";
        QTest::newRow("a sequence") << "seq(float[16, 32]) y" << "y = SequenceConstruct(h)";
        QTest::newRow("a label that never changes")
            << "bool[16, 32] y" << "k = Constant <value_float = 1e3> () y = Less(h, k)";
        QTest::newRow("no detection")
            << "float[?] y"
            << "k = Constant <value_float = 1e3> () found = Greater(h, k) at = NonZero(found) "
               "rows = Transpose(at) y = GatherND(h, rows)";
    }

    void whatLiesBehindAMuteOutputIsMeasured() {
        QFETCH(QString, output);
        QFETCH(QString, nodes);
        const Model model = modelOf(QString("g (float[16, 32] x) => (%1) <%2> { h = MatMul(x, w) %3 }")
                                        .arg(output, qt(weightsText("w", {32, 32})), nodes)
                                        .toStdString());
        const Shrinking found = searched(model, {"int4", 0.9});
        QVERIFY(found.cosine > 0.99 && found.cosine < 0.9985);
        QVERIFY(!searched(model, {"int4", 0.9999}).edit);
    }

    void int8TakesADeadFilterAndABiasOfHigherRank() {
        const auto isAlive = [](std::size_t index) { return index < 72 ? 1e-12 : 1; };
        const Model convolution = modelOf(formatted(
            "g (float[1, 8, 6, 6] x) => (float[1, 16, 4, 4] y) <{}, {}> {{ r = Relu(x) c = Conv(r, w, b) y = Neg(c) }}",
            weightsText("w", {16, 8, 3, 3}, isAlive), weightsText("b", {16}, [](std::size_t) { return 20; })));
        const Feed set{{"x", Tensor::of(ElementType::Float32, {1, 8, 6, 6}, normalNumbers(288, 1, 1))}};
        QVERIFY(searched(convolution, {.precision = "int8", .run = {.inputs = {set}}}).cosine > 0.999);
        const Model product = modelOf(
            formatted("g (float[16, 32] x) => (float[1, 16, 32] y) <{}, {}> {{ h = MatMul(x, w) y = Add(h, b) }}",
                      weightsText("w", {32, 32}), weightsText("b", {1, 1, 32})));
        QVERIFY(searched(product, {"int8"}).cosine > 0.999);
    }

    void noFileGrows() {
        const Model shared = modelOf(formatted("g (float[16, 32] x) => (float[16, 32] y, float[32, 32] z) <{}> {{ "
                                               "[product] y = MatMul(x, w) m = ReduceMax(x) [other] z = Mul(w, m) }}",
                                               weightsText("w", {32, 32})));
        const Model thin = modelOf(formatted("g (float[4, 1] x) => (float[4, 512] y) <{}> {{ y = MatMul(x, w) }}",
                                             weightsText("w", {1, 512})));
        for (const Model& model : {shared, thin})
            for (const char* precision : {"int8", "int4"})
                QVERIFY(!searched(model, {precision, 0.5}).edit);
        VERIFY_CONTAINS(qt(searched(shared, {"int8"}).kept.at(0).reason), "“other” reads its weights");
    }

    void laterChecksSayWhatShrinkingHasCost() {
        const EditSession session = sessionAfter(
            layersWith(1, 0), R"({"edit": "shrink", "to": "int4"}, {"edit": "rename", "from": "y", "to": "z"})");
        QVERIFY(session.verify().check.cosine < 0.9999);
        const CheckedExport result = session.exportTo(scratchFile("out.onnx"), {});
        QVERIFY(result.wholeModel.cosine < 0.9999 && result.wholeModel.cosine > 0.9);
        QCOMPARE(result.wholeModel.answer, CheckResult::Answer::Differs);
        QCOMPARE(result.asShrunk.value().answer, CheckResult::Answer::Same);
    }

    void anInt4TableStatesItsZeroPointsAndCanBeUnfused() {
        const Model model = modelOf(formatted("g (int64[n] ids) => (float[n, 96] y) <{}> {{ y = Gather(w, ids) }}",
                                              weightsText("w", {16, 96})));
        const Model narrow = provenExportOf(sessionAfter(model, R"({"edit": "shrink", "to": "int4"})"));
        QCOMPARE(narrow[producerOf(narrow, "y")].inputs.size(), 4);
        QVERIFY(cosineBetween(model, narrow) > 0.99);
        QCOMPARE(countOf(provenExportOf(sessionAfter(narrow, R"({"edit": "unfuse"})")), "GatherBlockQuantized"), 0);
    }

    void float16LeavesWhatOverflows() {
        const Model model = layersWith(1e5, 32);
        const Shrinking found = searched(model, {"float16", 0.9999});
        QCOMPARE(keptIn(model, found), "up down");
        VERIFY_CONTAINS(qt(found.summary(model)), "saves space and no time");
        VERIFY_CONTAINS(qt(found.summary(model)), "That figure is weak");
        const Model result = shrunk(model, found);
        QCOMPARE(declaredInterface(result.source().path), "x: float32 16×32 → y: float32 16×32");
        QCOMPARE(countOf(result, "Cast"), 4);
    }

    void float16IsMeasuredWithTheRoundingOfAGpu() {
        const Model model = modelOf("g (float[64] x) => (float[64] y) <float far = {2000}> { [away] a = Add(x, far) "
                                    "[back] b = Sub(a, far) y = Tanh(b) }");
        const Shrinking found = searched(model, {"float16", 0.999});
        QCOMPARE(found.kept.size(), 2);
        QCOMPARE(found.lowered, std::vector{producerOf(model, "y")});
    }

    void noCastFollowsAnother() {
        for (const char* file : {"bert-dynamo-op18", "llama-cache-op14"}) {
            const Model model = fused(readModel(projectFile(formatted("tests/models/zoo/{}.onnx", file))));
            const Model result = shrunk(model, searched(model, {"float16"}));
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
            QCOMPARE_GT(searched(model, {"float16"}).cosine, 0.9999);
        }
    }

    void theSensitiveLayerIsKept() {
        const Model model = layersWith(1000, 1);
        const Shrinking found = searched(model, {"int8", 0.998});
        QCOMPARE(keptIn(model, found), "down");
        QCOMPARE_GT(found.kept.front().share, 0.9);
        const Model result = shrunk(model, found);
        QCOMPARE(countOf(result, "MatMulInteger"), 3);
        QCOMPARE_GT(cosineBetween(model, result), 0.997);
        for (const ValueId id : result.values())
            if (const TensorPtr weights = result[id].stored; weights && weights->type == ElementType::Int8)
                QCOMPARE_LE(
                    std::abs(std::ranges::max(weights->numbers(), {}, [](double code) { return std::abs(code); })), 64);
    }

    void anOutputOfOneNumberHasABudgetToo() {
        const Model model = modelOf(formatted("g (float[1, 256] x) => (float[1, 1] y) <{}> {{ y = MatMul(x, w) }}",
                                              weightsText("w", {256, 1})));
        QVERIFY(!searched(model, {"int4", 0.99999}).edit);
    }

    void nothingFitsAnImpossibleBudget() {
        const Model model = layersWith(1, 0);
        QVERIFY(!searched(model, {"int4", 0.9999999}).edit);
        QCOMPARE(searched(model, {"int4", 0.9, {producerOf(model, "c")}}).lowered.size(), 1);
        VERIFY_CONTAINS(errorOf([&] { Shrinking::find(model, *Registry::builtIn()->target("onnx"), {"int4"}); }),
                        "MatMulNBits is not a standard ONNX operator");
    }

    void tablesShrinkWithTheLogitsThatShareThem() {
        const Model model = modelOf(formatted("g (int64[2, 9] ids) => (float[2, 9, 50] y) <{}> {{ e = Gather(table, "
                                              "ids) t = Transpose(table) y = MatMul(e, t) }}",
                                              weightsText("table", {50, 64})));
        for (const char* precision : {"int8", "int4"}) {
            const Shrinking found = searched(model, {precision, 0.98});
            QCOMPARE(found.lowered.size(), 2);
            QCOMPARE_LT(found.after.bytes, found.before.bytes * 6 / 10);
            QCOMPARE_GT(cosineBetween(model, shrunk(model, found)), 0.98);
        }
    }

    void convolutionsAreCalibratedOnRealInputs() {
        const Model model = modelOf(
            formatted(
                R"(g (float[1, 8, 6, 6] x) => (float[1, 8, 3, 3] y) <{}, {}> {{ a = Conv <pads = [1, 1, 1, 1]> (x, w0) r = Relu(a)
            p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r) b = Conv <pads = [1, 1, 1, 1]> (p, w1) y = Add(b, p) }})",
                weightsText("w0", {8, 8, 3, 3}), weightsText("w1", {8, 8, 3, 3})),
            11);
        ShrinkOptions options{"int8"};
        VERIFY_CONTAINS(qt(searched(model, options).summary(model)), "only with real inputs");
        for (unsigned seed = 0; seed < 8; ++seed)
            options.run.inputs.push_back(
                {{"x", Tensor::of(ElementType::Float32, {1, 8, 6, 6}, normalNumbers(288, 1, seed))}});
        const Shrinking found = searched(model, options);
        QCOMPARE(found.heldOutSets, 2);
        const Model result = shrunk(model, found);
        QCOMPARE(countOf(result, "QuantizeLinear"), 4);
        QCOMPARE_GT(cosineBetween(model, result), 0.99);
    }

    void float16RoundsAsTheCompilerDoes() {
        std::vector<double> numbers{0,        -0.0,    65504,   65519.9,   65520,       -1e30,
                                    HUGE_VAL, 0x1p-24, 0x1p-25, 0x1.8p-24, 1 + 0x1p-11, 1 + 0x3p-11};
        for (const double spread : {1e-7, 1e-4, 1.0, 3e4})
            numbers.append_range(normalNumbers(2000, spread, 1));
        const TensorPtr wide = Tensor::of(ElementType::Float32, {std::ssize(numbers)}, numbers);
        const std::string wanted = Tensor::of(ElementType::Float16, wide->dims, wide->numbers())->bytes();
        QVERIFY(asFloat16(wide)->bytes() == wanted && asFloat16(wide)->bytes(6, 100) == wanted.substr(6, 100));
    }
};

const Suite<ShrinkTest> shrinkTest;

} // namespace fuselens::tests

#include "shrink_test.moc"
