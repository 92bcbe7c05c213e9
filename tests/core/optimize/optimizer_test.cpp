// The choices of the optimizer. Its stopwatch adds up a price for each node, so no test depends on real time.
#include "core/compare/match_checker.h"
#include "core/optimize/evidence.h"
#include "core/optimize/optimizer.h"
#include "core/shrink/search/budgets.h"
#include "tests/support/shrinking.h"

#include <algorithm>
#include <utility>

namespace fuselens::tests {
namespace {

class PriceList final : public Stopwatch {
public:
    /// An operator that is not listed takes a millisecond.
    explicit PriceList(std::map<std::string, double> milliseconds) : milliseconds_(std::move(milliseconds)) {}

    std::vector<std::string> workloads() const override { return {"the listed prices"}; }

    Timing compare(const Model& other, const Model& model, const Progress& /*progress*/) override {
        const double ratio = timeOf(model) / timeOf(other);
        const Latency latency{.median = timeOf(model), .ratio = ratio, .ratioInterval = {ratio, ratio}};
        if (countOf(model, cheapOnlyOnce) > 0)
            milliseconds_[cheapOnlyOnce] = 100;
        return {{latency}, latency};
    }

    MatchTime time(const Model& model, const Match& match, const Progress& /*progress*/) override {
        if (!seesMatches)
            return MatchTime::of({1e-3}, {1e-3});
        Transaction trial = Transaction::trialOn(model);
        trial.apply(match.patch);
        trial.settle();
        const double change = timeOf(trial.model()) - timeOf(model);
        return MatchTime::of({1e-3 - std::min(change, 0.0)}, {1e-3 + std::max(change, 0.0)});
    }

    /// If false, each match alone seems to make no difference.
    bool seesMatches = true;
    /// This operator has its price only in the first comparison of a model that has it, and a high one after that.
    std::string cheapOnlyOnce;

private:
    double timeOf(const Model& model) const {
        double sum = 0;
        for (const NodeId id : model.nodes())
            sum += milliseconds_.contains(model[id].op) ? milliseconds_.at(model[id].op) : 1;
        return sum / 1000;
    }

    std::map<std::string, double> milliseconds_;
};

OptimizeOptions pricedAt(std::map<std::string, double> milliseconds) {
    OptimizeOptions options{.stopwatch = std::make_shared<PriceList>(std::move(milliseconds))};
    options.fusions.assign_range(Registry::builtIn()->fusions() | std::views::transform(&Fusion::name));
    return options;
}

Optimization optimized(const Model& model, const OptimizeOptions& options, const std::string& target = "ort-cpu") {
    return optimize(EditSession(Revision{model, target}), options);
}

const Candidate& bestOf(const Optimization& found) {
    return found.candidates.at(found.chosen.value());
}

Model gatedModel() {
    return modelOf("g (float[4, 8] x) => (float[4, 8] y) { s = Sigmoid(x) y = Mul(x, s) }");
}

} // namespace

class OptimizerTest : public QObject {
    Q_OBJECT

private slots:
    void withoutABudgetTheResultsStay() {
        const Model model = readModel(bert);
        const Optimization found = optimized(model, pricedAt({{"MatMulInteger", 0}}));
        QVERIFY(found.isComplete && bestOf(found).timing->isFaster());
        QVERIFY(std::ranges::none_of(found.candidates, &Candidate::rounds));
        const Model result = provenExportOf(found.apply(*found.chosen, {}));
        QCOMPARE(countOf(result, "MultiHeadAttention"), 2);
        QCOMPARE(interfaceOf(result), interfaceOf(model));
    }

    void aSlowerFusionIsLeftOut_data() {
        QTest::addColumn<bool>("seesMatches");
        QTest::newRow("its matches show it") << true;
        QTest::newRow("only the whole model shows it") << false;
    }

    void aSlowerFusionIsLeftOut() {
        QFETCH(bool, seesMatches);
        const OptimizeOptions options = pricedAt({{"MultiHeadAttention", 200}});
        dynamic_cast<PriceList&>(*options.stopwatch).seesMatches = seesMatches;
        const Optimization found = optimized(readModel(bert), options);
        QCOMPARE(countOf(bestOf(found).model, "MultiHeadAttention"), 0);
        QCOMPARE(countOf(bestOf(found).model, "BiasGelu"), 2);
        VERIFY_CONTAINS(qt(summaryOf(found)), "Tried without attention, and took that.");
    }

    void aFormThatTheTableCallsSlowIsTakenOnlyIfItIsFaster() {
        const Model model = readModel(bert);
        const auto normsAt = [&](double price) {
            return countOf(bestOf(optimized(model, pricedAt({{"SkipLayerNormalization", price}}))).model,
                           "SkipLayerNormalization");
        };
        QCOMPARE(normsAt(0.1), 5);
        QCOMPARE(normsAt(5), 0);
    }

    void oneLuckyTimingChangesNothing() {
        const OptimizeOptions options = pricedAt({{"SkipLayerNormalization", 0.1}});
        dynamic_cast<PriceList&>(*options.stopwatch).cheapOnlyOnce = "SkipLayerNormalization";
        const Optimization found = optimized(readModel(bert), options);
        VERIFY_CONTAINS(qt(summaryOf(found)), "Tried with skip-layer-norm, and left that.");
        QCOMPARE(countOf(bestOf(found).model, "MultiHeadAttention"), 2);
    }

    void aTieGoesToTheSimplerModel() {
        const Optimization level = optimized(gatedModel(), pricedAt({{"QuickGelu", 2}}));
        QCOMPARE(countOf(bestOf(level).model, "QuickGelu"), 1);
        VERIFY_CONTAINS(qt(conclusionOf(level)), "Nothing makes it clearly faster");

        const Model scores =
            modelOf("g (float[1, 16, 4, 8400] x) => (float[1, 16, 4, 8400] y) { y = Softmax<axis = 1>(x) }");
        QCOMPARE_GT(fused(scores).operatorCount(), 1);
        QCOMPARE(bestOf(optimized(scores, pricedAt({{"Softmax", 10'000}, {"Exp", 9'996}}))).model.operatorCount(), 1);
    }

    void ifNothingPaysTheSourceStays() {
        const Optimization found = optimized(gatedModel(), pricedAt({{"QuickGelu", 3}}));
        QCOMPARE(found.chosen, 0);
        QCOMPARE(found.apply(0, {}).stepCount(), 0);
        VERIFY_CONTAINS(qt(summaryOf(found)), "Nothing pays");
    }

    void aWrongMatchIsLeftOutAndNamed() {
        EditSession session(Revision{readModel(bert)}, std::make_shared<MatchChecker>());
        session.perform(steps::UseRules{"own", "rule wrong\n  match Erf(x)\n  emit Relu(x)\n"});
        OptimizeOptions options = pricedAt({});
        options.fusions.insert(options.fusions.begin(), "wrong");
        const Optimization found = optimize(session, options);
        QCOMPARE(countOf(bestOf(found).model, "Relu"), 0);
        VERIFY_CONTAINS(qt(summaryOf(found)), "Left out: 2 matches, such as wrong at ");
    }

    void aFusionThatAssumesSomethingIsOfferedAndNotTaken() {
        const Model model = readModel(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
        OptimizeOptions options = pricedAt({});
        const Optimization found = optimized(model, options);
        QCOMPARE(countOf(bestOf(found).model, "GroupQueryAttention"), 0);
        const Candidate& offer = found.candidates.back();
        QVERIFY(countOf(offer.model, "GroupQueryAttention") > 0 &&
                offer.timing->speed() > bestOf(found).timing->speed());
        VERIFY_CONTAINS(qt(summaryOf(found)), "--with group-query-attention would make the exact model ");
        options.with = {"group-query-attention"};
        QCOMPARE_GT(countOf(bestOf(optimized(model, options)).model, "GroupQueryAttention"), 0);
    }

    void theFasterPrecisionIsSearched_data() {
        QTest::addColumn<double>("int8");
        QTest::addColumn<double>("int4");
        QTest::addColumn<QString>("name");
        QTest::newRow("arithmetic is the limit") << 20.0 << 60.0 << "4 layers in int8";
        QTest::newRow("memory is the limit") << 60.0 << 20.0 << "4 layers in int4";
        QTest::newRow("both are slower") << 200.0 << 200.0 << "source";
    }

    void theFasterPrecisionIsSearched() {
        QFETCH(double, int8);
        QFETCH(double, int4);
        QFETCH(QString, name);
        OptimizeOptions options = pricedAt({{"MatMul", 100}, {"MatMulInteger", int8}, {"MatMulNBits", int4}});
        options.fusions.clear();
        options.limits = within("", 0.9, setsOf({16, 32}, 8));
        QCOMPARE(qt(bestOf(optimized(layersWith(1, 0), options)).name), name);
    }

    void aCandidateThatMissesTheBudgetIsShownAndNotChosen() {
        const Model model = layersWith(1000, 1);
        OptimizeOptions options = pricedAt({{"MatMul", 100}, {"MatMulNBits", 50}});
        options.limits.budgets = {{Measure::Cosine, 0.998}};
        std::vector<std::size_t> arrivals;
        options.listener = [&](const Optimization& sofar) { arrivals.push_back(sofar.candidates.size()); };
        const Optimization found = optimized(model, options);
        const auto missed = std::ranges::find(found.candidates, false, &Candidate::meetsBudgets);
        QVERIFY(missed != found.candidates.end() && missed->timing->speed() > bestOf(found).timing->speed());
        QCOMPARE(verdictOn(found, missed - found.candidates.begin()), "misses the budget");
        QVERIFY(arrivals.front() <= 2 && arrivals.back() == found.candidates.size());
        for (const Candidate& one : found.candidates)
            QCOMPARE(std::ranges::count(found.candidates, one.name, &Candidate::name), 1);
        QVERIFY(bestOf(found).rounding);
        QCOMPARE_GT(cosineBetween(model, provenExportOf(found.apply(*found.chosen, {}))), 0.997);
    }

    void sizeAsTheAimAndAsALimit() {
        const Model model = layersWith(1, 0);
        OptimizeOptions options = pricedAt({{"MatMul", 100}, {"MatMulNBits", 50}});
        options.limits.budgets = {{Measure::Cosine, 0.9}};
        const std::uint64_t fastest = bestOf(optimized(model, options)).bytes;
        options.limits.maxBytes = fastest - 100;
        const Optimization limited = optimized(model, options);
        QVERIFY(bestOf(limited).name.contains("int4") && bestOf(limited).bytes <= fastest - 100);
        VERIFY_CONTAINS(qt(summaryOf(limited)), "too large");
        options.limits.maxBytes = 500;
        QVERIFY(!optimized(model, options).chosen);
        options.limits.maxBytes.reset();
        options.aim = Aim::Size;
        QVERIFY(bestOf(optimized(model, options)).name.contains("int4"));
        options.limits = {.maxBytes = 1'000'000};
        QVERIFY(!bestOf(optimized(model, options)).rounding);
    }

    void aTimeLimitKeepsTheFirstAnswer() {
        OptimizeOptions options = pricedAt({});
        options.limits.budgets = {{Measure::Cosine, 0.9}};
        options.timeLimit.emplace(0);
        const Optimization found = optimized(readModel(bert), options);
        QVERIFY(!found.isComplete && bestOf(found).name == "exact");
        VERIFY_CONTAINS(qt(summaryOf(found)), "The search was stopped");
    }

    void theBarOnlyMovesOnAndCancelWorksThroughout() {
        OptimizeOptions options = pricedAt({{"MatMul", 100}});
        options.limits.budgets = {{Measure::Cosine, 0.99}};
        std::vector<std::uint64_t> reports;
        std::size_t most = SIZE_MAX;
        options.limits.run.progress = {[&](std::string_view /*stage*/, std::uint64_t done, std::uint64_t /*total*/) {
            if (reports.size() == most)
                throw Cancelled();
            reports.push_back(done);
        }};
        const Model model = readModel(bert);
        optimized(model, options);
        QVERIFY(std::ranges::is_sorted(reports));
        for (const std::size_t all = reports.size(); const std::size_t tenths : {0, 3, 6}) {
            reports.clear();
            most = all * tenths / 10;
            QVERIFY_THROWS_EXCEPTION(Cancelled, optimized(model, options));
        }
    }

    void timesOfAnotherRuntimeDecideNothing() {
        OptimizeOptions options = pricedAt({});
        options.stopwatch = nullptr;
        for (const char* target : {"ort-cuda", "ort-cpu@1.22"}) {
            const Optimization found = optimized(gatedModel(), options, target);
            QVERIFY(!bestOf(found).timing && countOf(bestOf(found).model, "QuickGelu") == 1);
            VERIFY_CONTAINS(qt(summaryOf(found)), qt(formatted("chosen the fusions: the target is {}", target)));
        }
    }

    void aModelThatDoesNotRunIsStillFused() {
        const Model model =
            readModel(writeFile(scratchFile("own.onnxtxt"), R"(<ir_version: 9, opset_import: ["": 17, "own": 1]>
            g (float[4] x) => (float[4] y) { s = Sigmoid(x) m = Mul(x, s) y = own.Secret(m) })"));
        OptimizeOptions options = pricedAt({});
        options.stopwatch = nullptr;
        const Optimization found = optimized(model, options);
        QCOMPARE(countOf(bestOf(found).model, "QuickGelu"), 1);
        VERIFY_CONTAINS(qt(found.whyUntimed), "Secret");
    }

    void aDecoderIsTimedOnATokenAndOnAPrompt() {
        const Model model = readModel(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
        const std::vector<Workload> both = workloadsOf(model, {});
        QCOMPARE(joined(both, "; ", &Workload::name), "one token after 128; a prompt of 128");
        QVERIFY(both[0].feed.at("input_ids")->count() == 1 && both[0].count == 128);
        QCOMPARE(both[1].feed.at("input_ids")->count(), 128);
        QCOMPARE(workloadsOf(model, {.dims = decoderSizes(model, 1, 500)}).size(), 1);
    }

    void otherModelsAreTimedOnTheMiddleOfTheUsersSizes() {
        const Model model = modelOf("g (float[n] x) => (float[n] y) { y = Neg(x) }");
        const RunSettings settings{.inputs = {setsOf({900}, 1)[0], setsOf({2}, 1)[0], setsOf({30}, 1)[0]}};
        QCOMPARE(joined(workloadsOf(model, settings), "; ", &Workload::name), "n=30");
    }
};

const Suite<OptimizerTest> optimizerTest;

} // namespace fuselens::tests

#include "optimizer_test.moc"
