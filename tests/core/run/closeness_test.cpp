#include "core/compare/compare_models.h"
#include "core/run/measures/closeness.h"
#include "tests/support/models.h"

#include <cmath>

namespace fuselens::tests {

class ClosenessTest : public QObject {
    Q_OBJECT

    /// Rows of (3, 4) against (4, 3), whose cosine is 0.96, each times `scale` and beside these equal numbers.
    static double cosineBeside(const std::vector<double>& others, double scale = 1) {
        constexpr std::int64_t rows = 8;
        std::array<std::vector<double>, 2> sides;
        for (int row = 0; row < rows; ++row)
            for (const auto [side, numbers] : std::views::enumerate(sides)) {
                numbers.append_range(std::array{scale * (side == 0 ? 3 : 4), scale * (side == 0 ? 4 : 3)});
                numbers.append_range(others);
            }
        const Integers dims{rows, 2 + std::ssize(others)};
        const double cosine = Closeness::of(*Tensor::of(ElementType::Float32, dims, sides[0]),
                                            *Tensor::of(ElementType::Float32, dims, sides[1]))
                                  .cosine;
        return std::round(1000 * cosine) / 1000;
    }

private slots:
    void masksDoNotDrownTheLogits() {
        QCOMPARE(cosineBeside({}), 0.96);
        for (const double mask : {-100.0, -1e4, -1e9, -3.4e38, -HUGE_VAL})
            QCOMPARE(cosineBeside({mask, mask, mask}), 0.96);
        QCOMPARE(cosineBeside({-98, -103, -1e9}), 0.96);
    }

    void boxesDoNotDrownTheScores() {
        QCOMPARE(cosineBeside({12, 20, 35, 48}, 0.1), 0.96);
        QCOMPARE(cosineBeside({0.3, 0.5, 0.7, 0.9}, 0.001), 0.96);
    }

    void largeNumbersOfEitherSignAreOnePart() {
        const auto of = [](double small) {
            return Tensor::of(ElementType::Float32, {5}, {9, small, -900, 2000, -3000});
        };
        QCOMPARE_GT(Closeness::of(*of(-60), *of(60)).cosine, 0.999);
    }

    void whatRoundingLeavesOfZeroIsNoPart() { QCOMPARE(cosineBeside({0.3, 0.5}, 1e-8), 1.0); }

    void labelsAreEqualOrNot() {
        QCOMPARE(Closeness::of(*Tensor::of({1000, 1001, 1002, 1003}), *Tensor::of({1000, 1001, 1002, 1002})).cosine,
                 0.75);
    }

    void verifyReportsTheWorstSet() {
        const auto model = [](const char* op) {
            return modelOf(formatted("g (float[2] x) => (float[2] y) {{ y = {}(x) }}", op));
        };
        const auto set = [](double number) { return Feed{{"x", Tensor::of(ElementType::Float32, {2}, {1, number})}}; };
        const Comparison found =
            compareModels(model("Identity"), model("Relu"), {{.inputs = {set(1), set(-0.1), set(-5), set(-1)}}});
        QCOMPARE(found.check.error, 5.0);
        QCOMPARE(found.counterexample.at("x")->numbers()[1], -5.0);
        VERIFY_CONTAINS(qt(found.counterexampleText), "set 3");
    }

    void aCacheIsTriedEmptyWhateverItsName() {
        for (const char* order : {"memory, x", "x, memory"}) {
            const auto model = [&](int least) {
                return modelOf(
                    formatted(R"(g (float[b,n,2] x, float[b,m,2] memory) => (float[b,n,2] y, float[b,?,2] all)
                    <int64[1] least = {{{}}}> {{ all = Concat <axis = 1> ({}) length = Shape <start = 1, end = 2> (memory)
                    count = Max(length, least) gain = Cast <to = 1> (count) y = Mul(x, gain) }})",
                              least, order));
            };
            VERIFY_CONTAINS(differences(model(1), model(0)), "m=0");
        }
    }
};

const Suite<ClosenessTest> closenessTest;

} // namespace fuselens::tests

#include "closeness_test.moc"
