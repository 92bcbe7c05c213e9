#include "core/compare/match_checker.h"

#include "core/base/hash.h"
#include "core/compare/match_subgraphs.h"
#include "core/files/submodel.h"
#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

/// Once this many matches of a family have passed at all sizes and scales, each further one gets a single run.
constexpr std::size_t thoroughChecks = 256;

SubgraphCheck subgraphCheckFor(const Model& model, const Match& match, const std::vector<ConcreteSizes>& sizeSets,
                               SubgraphCheck::RunnableCache& cache) {
    const MatchSubgraphs cut(model, match, MatchSubgraphs::Extent::WithPremises);
    std::array<SubgraphCheck::Part, 2> parts{
        {{model, cut.nodes[0], {}, cut.outputs}, {cut.changed, cut.nodes[1], {}, cut.outputs}}};
    std::vector<SubgraphCheck::Input> inputs;
    std::unordered_map<ValueId, std::size_t> places;
    for (SubgraphCheck::Part& part : parts)
        for (const ValueId id : boundaryOf(part.model, part.nodes)) {
            const Value& value = part.model[id];
            if (value.facts.integers())
                continue;
            const bool isIndex = isShapeType(value.facts.type) && !value.stored;
            if (places.try_emplace(id, inputs.size()).second)
                inputs.push_back({value.facts, isIndex ? rowsIndexedBy(part.model, id) : std::nullopt});
            if (std::ranges::contains(match.ones, id))
                inputs[places[id]].facts.fill = 1;
            part.fed.emplace_back(id, places[id]);
        }
    return {parts[0], parts[1], std::move(inputs), model[match.patch.site].graph, sizeSets, &cache};
}

MatchChecker::Prepared alreadyKnown(CheckResult result) {
    return [result = std::move(result)](const Progress& /*progress*/) { return result; };
}

} // namespace

MatchChecker::Prepared MatchChecker::prepare(const Model& model, const Match& match) try {
    if (match.patch.needsNoCheck)
        return alreadyKnown({CheckResult::Answer::Same, 0, "no computation changes, so nothing was run"});
    const std::scoped_lock lock(mutex_);
    if (const auto chosen = RuntimeChoice::current(); std::exchange(options_.choice, chosen) != chosen) {
        runtime_ = Runtime(options_);
        ++generation_;
        runnables_.clear();
    }
    if (const std::pair wanted{model.factsStamp(), match.key.fusion->isForOneSequence}; sizedFor_ != wanted) {
        sizeSets_ = ConcreteSizes::plausibleFor(model, wanted.second ? batchOfOne(model) : Sizes());
        sizedFor_ = wanted;
        runnables_.clear();
    }
    return
        [this, subgraphs = subgraphCheckFor(model, match, sizeSets_, runnables_), runtime = runtime_,
         generation = generation_](const Progress& progress) { return run(subgraphs, runtime, generation, progress); };
} catch (const Error& error) {
    return alreadyKnown({CheckResult::Answer::NotChecked, 0, error.what()});
}

CheckResult MatchChecker::run(const SubgraphCheck& subgraphs, const Runtime& runtime, std::size_t generation,
                              const Progress& progress) try {
    const std::size_t structure = mix(subgraphs.hashWithoutWeights(), generation);
    const std::size_t weights = subgraphs.hashOfWeights();
    std::unique_lock lock(familiesMutex_);
    Family& family = families_[structure];
    if (family.byWeights.contains(weights))
        return family.byWeights[weights];
    using enum SubgraphCheck::Effort;
    const bool isRoutine = family.areAllSame && family.byWeights.size() >= thoroughChecks;
    lock.unlock(); // other threads may check their matches while this one runs
    const CheckResult result = subgraphs.run(runtime, progress, isRoutine ? OneRun : AllSizesAndScales);
    lock.lock();
    family.areAllSame &= result.answer == CheckResult::Answer::Same;
    return family.byWeights[weights] = result;
} catch (const Error& error) {
    return {CheckResult::Answer::NotChecked, 0, error.what()};
}

} // namespace fuselens
