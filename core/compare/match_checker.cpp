#include "core/compare/match_checker.h"

#include "core/base/hash.h"
#include "core/files/submodel.h"
#include "core/model/transaction/transaction.h"
#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace fuselens {
namespace {

/// Once this many matches of a family have passed at all sizes and scales, each further one gets a single run.
constexpr std::size_t thoroughChecks = 256;

/// The nodes that compute `outputs`, in topological order: those in `within`, and the nearest shape arithmetic that
/// they read. Running the arithmetic too tests what shape inference concluded from it.
std::vector<NodeId> nodesComputing(const Model& model, const std::vector<ValueId>& outputs,
                                   const std::unordered_set<NodeId>& within) {
    const GraphId graph = model[outputs.front()].graph;
    std::vector<NodeId> order;
    std::unordered_set<NodeId> seen;
    std::vector<std::pair<NodeId, std::size_t>> stack;
    // The match of the last reader of a long chain of shape arithmetic holds the whole chain, hence the limits.
    int ownArithmeticLeft = 256;
    int otherArithmeticLeft = 32;
    const auto isWanted = [&](ValueId id) {
        const bool isOwn = within.contains(model[id].producer);
        return model[id].facts.elements ? (isOwn ? ownArithmeticLeft : otherArithmeticLeft)-- > 0 : isOwn;
    };
    const auto enter = [&](ValueId id) {
        const NodeId producer = id && !model[id].stored ? model[id].producer : NodeId();
        if (producer && !seen.contains(producer) && model[id].graph == graph && model[producer].bodies().empty() &&
            isWanted(id)) {
            seen.insert(producer);
            stack.emplace_back(producer, 0);
        }
    };
    for (const ValueId output : outputs)
        for (enter(output); !stack.empty();)
            if (const auto [node, next] = stack.back(); next < model[node].inputs.size()) {
                ++stack.back().second;
                enter(model[node].inputs[next]);
            } else {
                order.push_back(node);
                stack.pop_back();
            }
    return order;
}

/// Turns a patch that only forwards a value into one that adds an Identity, so that both sides define the same value.
Patch withIdentityForForward(const Model& model, Patch patch) {
    if (const auto forward = std::exchange(patch.forward, {})) {
        patch.nodes.push_back({{.op = "Identity", .opset = model[model[patch.site].graph].opset},
                               {forward->to},
                               {Patch::New{patch.values.size()}}});
        patch.values.push_back({.redefines = forward->from});
    }
    return patch;
}

SubgraphCheck subgraphCheckFor(const Model& model, const Match& match, const std::vector<ConcreteSizes>& sizeSets,
                               SubgraphCheck::RunnableCache& cache) {
    const Patch patch = withIdentityForForward(model, match.patch);
    Transaction trial = Transaction::trialOn(model);
    const Model& changed = trial.model();
    std::unordered_set<NodeId> within(std::from_range, match.nodes);
    within.insert_range(match.premises);
    within.insert_range(trial.apply(patch).added);

    std::vector<ValueId> outputs;
    for (const Patch::NewValue& value : patch.values)
        if (value.redefines)
            outputs.push_back(value.redefines);
    for (const Patch::Move& move : patch.moves) {
        if (within.insert(move.use.node);
            std::ranges::none_of(outputs, [&](ValueId id) { return model[id].producer == move.use.node; }))
            outputs.append_range(model[move.use.node].outputs | std::views::filter(&ValueId::operator bool));
    }

    std::array<SubgraphCheck::Part, 2> parts{{{model, nodesComputing(model, outputs, within), {}, outputs},
                                              {changed, nodesComputing(changed, outputs, within), {}, outputs}}};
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
    return {parts[0], parts[1], std::move(inputs), model[patch.site].graph, sizeSets, &cache};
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
