// What samples add to rounding: compensation, smoothing, bias correction and ranges.
#include "core/shrink/rounding/histogram.h"
#include "tests/support/shrinking.h"

#include <cmath>

namespace fuselens::tests {
namespace {

/// The error on the last set if the others are given, as a share of the error without any.
double gainFromSamples(const Model& model, const char* precision, std::vector<Feed> sets, const Pins& pins = {}) {
    const Feed unseen = sets.back();
    sets.pop_back();
    const auto errorWith = [&](const std::vector<Feed>& given) {
        ShrinkOptions options = within(precision, 0.1, given);
        options.pins = pins;
        return 1 - cosineBetween(model, shrunk(model, searched(model, options), given), unseen);
    };
    return errorWith(sets) / errorWith({});
}

} // namespace

class RoundingTest : public QObject {
    Q_OBJECT

private slots:
    void errorsAreMadeUpForAmongInputsThatMoveTogether() {
        const auto together = [](std::vector<double>& numbers) {
            for (std::size_t index = 0; index < numbers.size(); ++index)
                if (index % 8 > 0)
                    numbers[index] = numbers[index / 8 * 8] + 0.1 * numbers[index];
        };
        const Model model = modelOf(formatted("g (float[64, 96] x) => (float[64, 40] y) <{}> {{ y = MatMul(x, w) }}",
                                              weightsText("w", {96, 40})));
        QCOMPARE_LT(gainFromSamples(model, "int4", setsOf({64, 96}, 17, 0, together)), 0.35);
    }

    void patchesOfAConvolutionAreObserved() {
        const auto smooth = [](std::vector<double>& numbers) {
            for (std::size_t index = 0; index < numbers.size(); ++index)
                if (index % 144 > 0)
                    numbers[index] = numbers[index / 144 * 144] + 0.1 * numbers[index];
        };
        const Model model =
            modelOf(formatted("g (float[8, 8, 12, 12] x) => (float[8, 16, 10, 10] y) <{}> {{ y = Conv(x, w) }}",
                              weightsText("w", {16, 8, 3, 3})));
        const std::vector<Feed> sets = setsOf({8, 8, 12, 12}, 9, 0, smooth);
        const Pins pins{{producerOf(model, "y"), "int4-weights"}};
        QCOMPARE_LT(gainFromSamples(model, "int4", sets, pins), 0.35);
    }

    void largeChannelsAreSmoothed_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<int>("addedMuls");
        QTest::newRow("into a norm") << "h = LayerNormalization(x, large, b) y = MatMul(h, w)" << 0;
        QTest::newRow("into a Mul and an Add") << "m = Mul(x, large) h = Add(b, m) y = MatMul(h, w)" << 0;
        QTest::newRow("into the layer before a Relu") << "p = Gemm(x, up, b) h = Relu(p) y = MatMul(h, w)" << 0;
        QTest::newRow("into one side of a gate")
            << "g = Sigmoid(x) p = MatMul(x, up) h = Mul(g, p) y = MatMul(h, w)" << 0;
        QTest::newRow("not past another reader")
            << "h = Mul(x, large) p = MatMul(h, w) q = Div(h, large) y = Add(p, q)" << 1;
        QTest::newRow("not through a Softplus") << "p = MatMul(x, up) h = Softplus(p) y = MatMul(h, w)" << 1;
    }

    void largeChannelsAreSmoothed() {
        QFETCH(QString, nodes);
        QFETCH(int, addedMuls);
        const auto larger = [](std::size_t index) { return index % 32 == 3 ? 400 : 4; };
        const Model model = modelOf(
            formatted("g (float[64, 32] x) => (float[64, 32] y) <{}, {}, {}, {}> {{ {} }}",
                      weightsText("large", {32}, larger), weightsText("up", {32, 32}, larger), weightsText("b", {32}),
                      weightsText("w", {32, 32}, [](std::size_t index) { return index / 32 == 3 ? 0.01 : 1; }),
                      nodes.toStdString()));
        const std::vector<Feed> sets = setsOf({64, 32}, 9);
        QCOMPARE_LT(gainFromSamples(model, "int8", sets), 0.2);
        const Model result = shrunk(model, searched(model, within("int8", 0.5, sets)), sets);
        QCOMPARE(result.valuesNamed("h_smoothed").size(), addedMuls);
    }

    void aBiasTakesUpTheMeanError() {
        const Model model =
            modelOf(formatted("g (float[64, 32] x) => (float[64, 32] y) <{}, {}> {{ p = MatMul(x, w) y = Add(p, b) }}",
                              weightsText("w", {32, 32}), weightsText("b", {32})));
        const auto farFromZero = [](std::vector<double>& numbers) {
            for (double& number : numbers)
                number = 5 + 0.01 * number;
        };
        const std::vector<Feed> sets = setsOf({64, 32}, 5, 0, farFromZero);
        const Pins pins{{producerOf(model, "p"), "int4-weights"}};
        QCOMPARE_LT(gainFromSamples(model, "int4", sets, pins), 1e-3);
    }

    void aRangeLeavesOutOnlyRareExtremes() {
        std::vector<float> numbers(std::from_range, normalNumbers(2'000'000, 1, 1));
        numbers.front() = 30;
        RangeHistogram rare;
        rare.add(numbers);
        QVERIFY(rare.bestFit(false).range[1] > 4 && rare.bestFit(false).range[1] < 27);
        RangeHistogram common;
        common.add(std::span(numbers).first(1000));
        QCOMPARE(common.bestFit(false).range[1], 30);
        common.add(std::array{NAN});
        QVERIFY(std::isinf(common.bestFit(false).error));
    }
};

const Suite<RoundingTest> roundingTest;

} // namespace fuselens::tests

#include "rounding_test.moc"
