#include "core/compare/pair_runner.h"

#include "core/model/graph/order.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace fuselens {
namespace {

constexpr std::string_view whenDeployed = " with ONNX Runtime's optimisations on";

/// The weights to perturb when measuring noise. Token ids cannot be perturbed, but the first weights that they meet
/// can. Constants of few elements are left out, since they often scale sizes.
std::vector<ValueId> earlyWeightsOf(const Model& model) {
    constexpr std::size_t most = 16;
    std::vector<ValueId> weights;
    for (const Order order(model); const NodeId node : order.nodesOf(Model::mainGraph))
        for (const ValueId id : model[node].inputs)
            if (id && weights.size() < most && model[id].isStoredConstant() && !model[id].added &&
                isFloating(model[id].facts.type) && model[id].stored->count() >= 8 &&
                model[id].stored->count() <= 1 << 16 && !std::ranges::contains(weights, id))
                weights.push_back(id);
    return weights;
}

/// ONNX Runtime's optimiser fuses some patterns wrongly. Counting such a large error as noise would hide any fault.
void dropFaultsOfOptimiser(const Outputs& plain, const JudgingRules& rules, Outputs& optimised) {
    for (auto [want, coarsest, got] : std::views::zip(plain, rules.coarsest, optimised))
        if (!coarsest || got.type != want.type || got.dims != want.dims ||
            Closeness::of(want, got, true).relativeError > 10 * toleranceFor(*coarsest))
            got = want;
}

Runnable runnableOfSecond(const Model& second, const std::vector<std::string>& probes,
                          const ComparisonOptions& options) {
    const auto file = options.runsSecondAsRead && probes.empty() ? Runnable::asRead(second) : std::nullopt;
    return file ? *file : Runnable::inFile(second, options.run.progress, probes);
}

std::vector<ValueId> innerResultsOf(const Model& model) {
    std::vector<ValueId> results;
    for (const Order order(model); const NodeId node : order.nodesOf(Model::mainGraph))
        for (const ValueId id : model[node].outputs)
            if (id && !model[id].added && !model[id].stored && model[id].outputCount == 0 && !model.usesOf(id).empty())
                results.push_back(id);
    return results;
}

} // namespace

PairRunner::PairRunner(const Model& first, const Model& second, const std::vector<std::string>& probes,
                       const ComparisonOptions& options)
    : first_(first), options_(options), probes_(probes), a_(Runnable::inFile(first, options.run.progress, probes)),
      b_(runnableOfSecond(second, probes, options)), runtimes_(first, options.run) {
    const auto& outputs = second[Model::mainGraph].outputs;
    std::unordered_map<std::string_view, std::size_t> places;
    for (const auto [place, id] : std::views::enumerate(outputs))
        places[second[id].name] = place;
    for (const ValueId id : first[Model::mainGraph].outputs)
        placeInSecond_.push_back(places.at(first[id].name));
    placeInSecond_.append_range(std::views::iota(outputs.size(), outputs.size() + probes.size()));
}

bool PairRunner::triesBothModes() const {
    return options_.alsoDeployed && secondMode_ == RunMode::Plain && firstRunsDeployed_;
}

Outputs PairRunner::runFirst(const Feed& feed) {
    runtimes_.startSecond(b_, feed,
                          triesBothModes() ? std::vector{RunMode::Plain, RunMode::Deployed} : std::vector{secondMode_});
    return runFirstAlone(feed);
}

Outputs PairRunner::runFirstAlone(const Feed& feed) {
    try {
        return runtimes_.runFirst(a_, feed, firstMode_);
    } catch (const LoadRefusal&) {
        if (std::exchange(firstMode_, RunMode::Deployed) == RunMode::Deployed)
            throw;
        secondMode_ = RunMode::Deployed;
        return runtimes_.runFirst(a_, feed, firstMode_);
    }
}

Outputs PairRunner::runSecond(const Feed& feed, RunMode mode) {
    const std::string_view how = mode == firstMode_ ? "" : whenDeployed;
    try {
        const Outputs got = runtimes_.runSecond(b_, feed, mode);
        return {std::from_range,
                placeInSecond_ | std::views::transform([&](std::size_t place) { return got.at(place); })};
    } catch (const LoadRefusal& refusal) {
        if (refusal.lacksKernel() && options_.mayLackKernels)
            throw Error("{} has no kernel on the {}. {}", options_.names[1],
                        options_.run.runtime.choice->about.provider, refusal.what());
        // An export has to load wherever its source does.
        if (mode == RunMode::Deployed || options_.alsoDeployed)
            throw SecondFails("{} does not load{}; {}", options_.names[1], how, refusal.what());
        return runSecond(feed, secondMode_ = RunMode::Deployed);
    } catch (const OverLimit&) {
        throw;
    } catch (const Error& failure) {
        throw SecondFails("{} does not run{}; {}", options_.names[1], how, failure.what());
    }
}

Outputs PairRunner::runFirstPerturbed(const Feed& feed, int noiseRun) {
    const bool isDeployed = noiseRun == 1 && firstMode_ == RunMode::Plain && firstRunsDeployed_;
    try {
        if (isDeployed)
            return runtimes_.runFirst(a_, feed, RunMode::Deployed);
        if (!withWeightInputs_) {
            const std::vector<ValueId> exposed = earlyWeightsOf(first_);
            for (const ValueId id : exposed)
                weights_[first_[id].name] = first_[id].stored;
            withWeightInputs_ = Runnable::inFile(first_, options_.run.progress, probes_, exposed);
        }
        Feed all = perturbed(weights_, noiseRun);
        all.insert_range(feed);
        return runtimes_.runFirst(*withWeightInputs_, all, firstMode_);
    } catch (const Error&) {
        firstRunsDeployed_ &= !isDeployed;
        return {};
    }
}

std::vector<CheckResult> PairRunner::compare(const Feed& feed, const Outputs& want, const JudgingRules& rules,
                                             RunMode mode) {
    const RunPair pair{[&](const Feed& values) { return runFirstAlone(values); },
                       [&](const Feed& values) { return runSecond(values, std::max(mode, secondMode_)); },
                       [&](const Feed& values, int noiseRun) {
                           Outputs again = runFirstPerturbed(values, noiseRun);
                           if (noiseRun == 1 && mode == RunMode::Plain && !rules.isQuantised)
                               dropFaultsOfOptimiser(want, rules, again);
                           return again;
                       }};
    return judge(pair, feed, want, rules);
}

std::vector<CheckResult> PairRunner::compare(const Feed& feed, const Outputs& want, const JudgingRules& rules) {
    std::vector<CheckResult> checks = compare(feed, want, rules, RunMode::Plain);
    if (triesBothModes() && !std::ranges::contains(checks, CheckResult::Answer::Differs, &CheckResult::answer))
        compareDeployed(feed, want, rules, checks);
    return checks;
}

/// The effect of the optimisations on the first model counts as noise, so they may change the second by as much.
void PairRunner::compareDeployed(const Feed& feed, const Outputs& want, JudgingRules rules,
                                 std::vector<CheckResult>& checks) {
    rules.wantsNoise = false;
    try {
        std::vector<CheckResult> found = compare(feed, want, rules, RunMode::Deployed);
        // Noise never excuses a NaN that the optimisations add or remove, but they may do the same to both models.
        if (std::ranges::contains(found, CheckResult::Answer::Differs, &CheckResult::answer) && firstRunsDeployed_)
            if (const Outputs optimised = runFirstPerturbed(feed, 1); !optimised.empty())
                for (auto [own, alike] : std::views::zip(found, compare(feed, optimised, rules, RunMode::Deployed)))
                    if (alike.answer == CheckResult::Answer::Same)
                        own = alike;
        for (auto [check, deployed] : std::views::zip(checks, found))
            if (deployed.answer == CheckResult::Answer::Differs && firstRunsDeployed_) {
                check = deployed;
                check.note += formatted("{}with ONNX Runtime's optimisations on", check.note.empty() ? "" : ", ");
            }
    } catch (const SecondFails&) {
        if (!runFirstPerturbed(feed, 1).empty() && firstRunsDeployed_)
            throw;
    }
}

void PairRunner::requireSecondLoads() {
    const auto refusalOf = [this](const Runnable& model, RunMode mode) -> std::optional<LoadRefusal> {
        try {
            const Feed unknown{{"", Tensor::of({0})}}; // no input has this name, so it stops once it has loaded
            if (&model == &a_)
                runtimes_.runFirst(model, unknown, mode);
            else
                runtimes_.runSecond(model, unknown, mode);
        } catch (const LoadRefusal& refusal) {
            return refusal;
        } catch (const Refusal&) {
            return {};
        }
        return {};
    };
    for (const RunMode mode : {RunMode::Plain, RunMode::Deployed})
        if (const auto refusal = refusalOf(a_, mode) ? std::nullopt : refusalOf(b_, mode);
            refusal && !(refusal->lacksKernel() && options_.mayLackKernels))
            throw SecondFails("{} does not load{}; {}", options_.names[1], mode == RunMode::Plain ? "" : whenDeployed,
                              refusal->what());
}

std::vector<std::string> PairRunner::remarks() const {
    std::vector<std::string> remarks;
    std::set<std::string> defined(std::from_range, a_.byDefinition);
    defined.insert_range(b_.byDefinition);
    if (!defined.empty())
        remarks.push_back(formatted("without a CPU kernel, {} ran as its definition", joined(defined, ", ")));
    if (secondMode_ == RunMode::Deployed)
        remarks.emplace_back("checked with ONNX Runtime's optimisations on, since one loads only so");
    if (options_.alsoDeployed && !firstRunsDeployed_)
        remarks.emplace_back("not tried with ONNX Runtime's optimisations on, under which the source fails");
    return remarks;
}

ValueId findDivergence(const Model& first, const Model& second, const Feed& feed, ElementType coarsest,
                       const ComparisonOptions& options) {
    constexpr std::size_t probesPerRun = 512;
    std::unordered_set<std::string_view> inFirst;
    for (const ValueId id : innerResultsOf(first))
        inFirst.insert(first[id].name);
    std::vector<ValueId> suspects = innerResultsOf(second);
    std::erase_if(suspects, [&](ValueId id) { return !inFirst.contains(second[id].name); });

    // Each run probes evenly spaced values, and the next run those between the last good and the first bad probe.
    ValueId found;
    while (!suspects.empty()) {
        const std::size_t stride = (suspects.size() + probesPerRun - 1) / probesPerRun;
        std::vector<std::string> probes;
        for (const ValueId id : suspects | std::views::stride(stride))
            probes.push_back(second[id].name);
        JudgingRules rules{.tolerance = options.tolerance};
        rules.coarsest.resize(first[Model::mainGraph].outputs.size());
        rules.coarsest.append_range(std::views::repeat(coarsest, probes.size()));
        PairRunner runner(first, second, probes, options);
        const auto checks = runner.compare(feed, runner.runFirst(feed), rules);
        const auto probed = std::span(checks).last(probes.size());
        const std::size_t bad =
            std::ranges::find(probed, CheckResult::Answer::Differs, &CheckResult::answer) - probed.begin();
        if (bad < probes.size())
            found = suspects[bad * stride];
        suspects.resize(std::min(suspects.size(), bad * stride));
        if (bad > 0)
            suspects.erase(suspects.begin(), suspects.begin() + (bad - 1) * stride + 1);
    }
    return found;
}

} // namespace fuselens
