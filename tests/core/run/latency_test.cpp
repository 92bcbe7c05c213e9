#include "core/run/measures/latency.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class LatencyTest : public QObject {
    Q_OBJECT

    /// The second model takes these parts of the first one's time, on a machine whose speed varies fivefold.
    static std::string changeWith(const std::vector<double>& ratios) {
        std::vector<double> first;
        std::vector<double> second;
        for (std::size_t round = 0; round < 40; ++round)
            second.push_back(first.emplace_back(1 + round % 5) * ratios[round % ratios.size()]);
        Latency latency;
        latency.compare(second, first);
        return latency.changeText();
    }

private slots:
    void aChangeIsJudgedRoundByRound() {
        QCOMPARE(changeWith({0.37}), "-63% (95% interval: -63% to -63%)");
        QCOMPARE(changeWith({0.95, 0.96, 0.97, 3}), "-3.0% (95% interval: -4.0% to -3.0%)");
        QCOMPARE(changeWith({0.99, 1.01}), "no difference (95% interval: -1.0% to +1.0%)");
        QCOMPARE(changeWith({0.5, 1.5}), "too noisy to tell (95% interval: -50% to +50%)");
    }
};

const Suite<LatencyTest> latencyTest;

} // namespace fuselens::tests

#include "latency_test.moc"
