// What is timed, at which sizes, and what a measurement may claim. No test here depends on measured speed.
#include "core/compare/match_subgraphs.h"
#include "core/compare/match_timer.h"
#include "tests/support/models.h"

#include <algorithm>

namespace fuselens::tests {
namespace {

/// Rounds whose times after are these multiples of the time before, in turn.
MatchTime timeOfRounds(double before, const std::vector<double>& ratios) {
    std::vector<double> after;
    for (std::size_t round = 0; round < 30; ++round)
        after.push_back(before * ratios[round % ratios.size()]);
    return MatchTime::of(std::vector(after.size(), before), after);
}

std::vector<MatchTime> timesOfAll(MatchTimer& timer, const Revision& revision, const std::string& fusion) {
    std::vector<MatchTime> times;
    for (const MatchPtr& match : matchesOf(revision, *fusionNamed(fusion)))
        times.push_back(timer.time(revision.model, *match));
    return times;
}

/// A SiLU over as many elements as x has that are not 0.
constexpr auto gateOfNonZero = R"(g (float[n] x) => (float[1, ?] y) {
    i = NonZero(x)  f = Cast <to = 1> (i)  s = Sigmoid(f)  y = Mul(f, s) })";

} // namespace

class MatchTimeTest : public QObject {
    Q_OBJECT

private slots:
    void onlyAClearDifferenceIsOne() {
        QCOMPARE(timeOfRounds(1e-3, {0.5}).text(), "1 ms → 500 µs, faster");
        QCOMPARE(timeOfRounds(1e-3, {0.5}).changeText(), "−500 µs");
        QCOMPARE(timeOfRounds(1e-3, {1.4, 1.5, 1.6}).text(), "1 ms → 1.5 ms, slower");
        for (const MatchTime& unclear :
             {timeOfRounds(1e-3, {0.5, 1.5}), timeOfRounds(1e-3, {1.03}), timeOfRounds(2e-6, {1.5}),
              MatchTime::ofBoth(timeOfRounds(1e-3, {1.2}), timeOfRounds(1e-3, {1}))}) {
            QCOMPARE(nameOf(unclear.verdict()), "no clear difference");
            QCOMPARE(unclear.clearChange(), 0);
        }
    }

    void aSumSaysWhatItHides() {
        MatchTime sum = timeOfRounds(4e-3, {0.5});
        sum.add(timeOfRounds(1e-3, {1.5}));
        sum.add(MatchTime::notTimed("it is too large"));
        QCOMPARE(sum.text(), "5 ms → 3.5 ms, faster; 1 match is slower; 1 not timed");
        QCOMPARE(MatchTime::notTimed("it is too large").text(), "not timed: it is too large");
    }

    void equalMatchesAreTimedOnce() {
        Revision revision{readModel(bert)};
        MatchTimer timer;
        const MatchTime first = timesOfAll(timer, revision, "layer-norm").at(0);
        QVERIFY2(first.timed == 1 && first.before > 0 && first.after > 0, first.text().c_str());
        perform(revision, applyAll("gelu"), nullptr);
        std::size_t runs = 0;
        const Progress counting{[&](std::string_view stage, auto... /*counts*/) { runs += stage == "Timing" ? 1 : 0; }};
        for (const MatchPtr& match : matchesOf(revision, *fusionNamed("layer-norm")))
            QCOMPARE(timer.time(revision.model, *match, counting).before, first.before);
        QCOMPARE(runs, 0);
        timer.time(revision.model, *matchesOf(revision, *fusionNamed("attention")).at(0), counting);
        QCOMPARE_GT(runs, 0);
    }

    void theSizesAreRealisticOrTheUsers() {
        const Model model = readModel(bert);
        QCOMPARE(sizesText(MatchTimer().sizesFor(model)), "batch=1, seq=64");
        QCOMPARE(MatchTimer({.dims = {{"seq", 9}}}).sizesFor(model).at("seq"), 9);
        QCOMPARE(MatchTimer({.dims = {{"gone", 9}}}).sizesFor(model).at("seq"), 64);
    }

    void aSizeThatDependsOnTheDataComesFromARun() {
        const Model model = modelOf(gateOfNonZero);
        const RunSettings settings{.inputs = {{{"x", Tensor::of(ElementType::Float32, {5}, {1, 0, 2, 0, 3})}}}};
        QCOMPARE(ActualSizes(model, settings).shapeOf(model, valueNamed(model, "s")), Integers({1, 3}));
        MatchTimer timer(settings);
        QCOMPARE(timesOfAll(timer, {model}, "quick-gelu").at(0).timed, 1);
    }

    void nodesThatStayCountOnNeitherSide() {
        const Model model = modelOf(R"(g (float[4] x) => (float[4] y, float[4] e)
            <float r = {1.4142135}, float one = {1}, float half = {0.5}>
            { s = Div(x, r) e = Erf(s) a = Add(e, one) p = Mul(x, a) y = Mul(p, half) })");
        const MatchSubgraphs cut(model, *matchesOf({model}, *fusionNamed("gelu")).at(0),
                                 MatchSubgraphs::Extent::Changes);
        QCOMPARE(cut.nodes[0].size(), 3);
        QCOMPARE(cut.nodes[1].size(), 1);
    }

    void whatCannotBeTimedSaysWhy() {
        MatchTimer timer;
        const Model huge =
            modelOf("g (float[50000, 50000] x) => (float[50000, 50000] y) { s = Sigmoid(x) y = Mul(x, s) }");
        QCOMPARE(timesOfAll(timer, {huge}, "quick-gelu").at(0).text(), "not timed: it needs over 1 GB");
        QCOMPARE(timesOfAll(timer, {readModel(bert), "ort-cuda"}, "bias-add").at(0).note, "BiasAdd has no CPU kernel");
    }
};

const Suite<MatchTimeTest> matchTimeTest;

} // namespace fuselens::tests

#include "match_time_test.moc"
