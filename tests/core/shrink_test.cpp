#include "core/shrink/shrinking.h"
#include "core/values/values.h"
#include "core/weights/narrow_weights.h"
#include "tests/support/editing.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace fuselens::tests {
namespace {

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

double cosineBetween(const Model& model, const Model& result) {
    return Values::of(result, &model, ComparisonOptions())
        .find(result[Model::mainGraph].outputs.front())
        ->closeness->cosine;
}

} // namespace

class ShrinkTest : public QObject {
    Q_OBJECT

private slots:
    void float16LeavesWhatOverflows() {
        const Model model = layersWith(1e5, 32);
        const Shrinking found = Shrinking::find({model}, {Precision::Float16, 0.9999});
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
        const Shrinking found = Shrinking::find({model}, {Precision::Float16, 0.999});
        QCOMPARE(found.kept.size(), 2);
        QCOMPARE(found.narrowed, std::vector{producerOf(model, "y")});
    }

    void noCastFollowsAnother() {
        for (const char* file : {"bert-dynamo-op18", "llama-cache-op14"}) {
            const Model model = fused(readModel(projectFile(formatted("tests/models/zoo/{}.onnx", file))));
            const Model result = shrunk(model, Shrinking::find({model}, {Precision::Float16}));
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
            QCOMPARE_GT(Shrinking::find({model}, {Precision::Float16}).cosine, 0.9999);
        }
    }

    void theSensitiveLayerIsKept() {
        const Model model = layersWith(1000, 1);
        const Shrinking found = Shrinking::find({model}, {Precision::Int8, 0.998});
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
        QVERIFY(!Shrinking::find({model}, {Precision::Int4, 0.99999}).edit);
    }

    void nothingFitsAnImpossibleBudget() {
        const Model model = layersWith(1, 0);
        QVERIFY(!Shrinking::find({model}, {Precision::Int4, 0.9999999}).edit);
        QCOMPARE(Shrinking::find({model}, {Precision::Int4, 0.9, {producerOf(model, "c")}}).narrowed.size(), 1);
        VERIFY_CONTAINS(errorOf([&] { Shrinking::find({model, "onnx"}, {Precision::Int4}); }),
                        "MatMulNBits is not a standard ONNX operator");
    }

    void tablesShrinkWithTheLogitsThatShareThem() {
        const Model model = modelOf(formatted("g (int64[2, 9] ids) => (float[2, 9, 50] y) <{}> {{ e = Gather(table, "
                                              "ids) t = Transpose(table) y = MatMul(e, t) }}",
                                              weightsText("table", {50, 64})));
        for (const Precision precision : {Precision::Int8, Precision::Int4}) {
            const Shrinking found = Shrinking::find({model}, {precision, 0.98});
            QCOMPARE(found.narrowed.size(), 2);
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
        ShrinkOptions options{Precision::Int8};
        VERIFY_CONTAINS(qt(Shrinking::find({model}, options).summary(model)), "only with real inputs");
        for (unsigned seed = 0; seed < 8; ++seed)
            options.run.inputs.push_back(
                {{"x", Tensor::of(ElementType::Float32, {1, 8, 6, 6}, normalNumbers(288, 1, seed))}});
        const Shrinking found = Shrinking::find({model}, options);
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
