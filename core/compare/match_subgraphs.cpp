#include "core/compare/match_subgraphs.h"

#include "core/model/transaction/transaction.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace fuselens {
namespace {

/// The nodes that compute `outputs`, in topological order: those in `within`, and up to `otherArithmeticLeft` nodes of
/// the nearest shape arithmetic that they read.
std::vector<NodeId> nodesComputing(const Model& model, const std::vector<ValueId>& outputs,
                                   const std::unordered_set<NodeId>& within, int otherArithmeticLeft) {
    const GraphId graph = model[outputs.front()].graph;
    std::vector<NodeId> order;
    std::unordered_set<NodeId> seen;
    std::vector<std::pair<NodeId, std::size_t>> stack;
    // The match of the last reader of a long chain of shape arithmetic holds the whole chain, hence the limit.
    int ownArithmeticLeft = 256;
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

} // namespace

MatchSubgraphs::MatchSubgraphs(const Model& model, const Match& match, Extent extent) {
    const bool hasPremises = extent == Extent::WithPremises;
    std::unordered_set<NodeId> within(
        std::from_range, match.nodes | std::views::filter([&](NodeId id) { return hasPremises || !match.keeps(id); }));
    if (hasPremises)
        within.insert_range(match.premises);
    const Patch patch = withIdentityForForward(model, match.patch);
    Transaction trial = Transaction::trialOn(model);
    within.insert_range(trial.apply(patch).added);
    changed = trial.model();

    for (const Patch::NewValue& value : patch.values)
        if (value.redefines)
            outputs.push_back(value.redefines);
    for (const Patch::Move& move : patch.moves) {
        if (within.insert(move.use.node);
            std::ranges::none_of(outputs, [&](ValueId id) { return model[id].producer == move.use.node; }))
            outputs.append_range(model[move.use.node].outputs | std::views::filter(&ValueId::operator bool));
    }
    const int otherArithmetic = hasPremises ? 32 : 0;
    nodes = {nodesComputing(model, outputs, within, otherArithmetic),
             nodesComputing(changed, outputs, within, otherArithmetic)};
}

} // namespace fuselens
