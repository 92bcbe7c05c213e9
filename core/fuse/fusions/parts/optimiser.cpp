#include "core/fuse/fusions/parts/optimiser.h"

#include "core/fuse/match/chain.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

/// The input that is left if the node turns out to do nothing.
ValueId passedOn(const Model& model, const Node& node) {
    const bool onlyMoves = model.operatorOf(node).has(trait::movesElements) && !node.is("Gather");
    if (onlyMoves || node.op == "Cast" || node.op == "Dropout" || (node.op == "Concat" && node.inputs.size() == 1))
        return node.input(0);
    if ((node.op != "Mul" && node.op != "Div" && node.op != "Sub") || !node.input(0) || !node.input(1))
        return {};
    if (model[node.input(1)].facts.uniform() == (node.op == "Sub" ? 0 : 1))
        return node.input(0);
    return node.op == "Mul" && model[node.input(0)].facts.uniform() == 1 ? node.input(1) : ValueId();
}

/// The optimiser leaves a sum alone that is also an output, or goes on into the next residual sum.
bool isReadElsewhere(const Model& model, ValueId sum, const std::vector<NodeId>& readers) {
    const auto isResidual = [&](Use use) {
        const Node& node = model[use.node];
        const auto isComputed = [&](ValueId id) { return id && !model[id].facts.uniform(); };
        return node.is("Add") && !std::ranges::contains(readers, use.node) && node.output(0) &&
               model.isRead(node.output(0)) && std::ranges::all_of(node.inputs, isComputed);
    };
    return (model[sum].outputCount > 0 && model[sum].graph == Model::mainGraph) ||
           std::ranges::any_of(model.usesOf(sum), isResidual);
}

} // namespace

bool mayJoinItsNorm(const Model& model, ValueId x, const std::vector<NodeId>& readers) {
    if (model[x].facts.rank().value_or(3) != 3)
        return false;
    constexpr std::size_t furthest = 16;
    const std::vector<ValueId> chain = chainBehind(model, x, furthest + 1, [&](const Node& node) {
        return node.domain.empty() ? passedOn(model, node) : ValueId();
    });
    const Node* node = model.producerOf(chain.back());
    // Functions and branches may be inlined.
    if (!node)
        return model[model[chain.back()].graph].kind == Graph::Kind::Function;
    return chain.size() > furthest || node->is("If") || model.calledBy(*node) ||
           (node->is("Add") && (chain.size() > 1 || !isReadElsewhere(model, x, readers)));
}

bool areOneRow(const Facts& weights, const Facts& x) {
    if (weights.rank().value_or(0) == 0)
        return false;
    const Dim& length = weights.shape->back();
    return product(*weights.shape) == length && (length.value() > 1 || (x.rank() > 0 && x.shape->back() == length));
}

bool shieldsNorm(const Model& model, ValueId value) {
    const Facts& x = model[value].facts;
    const auto isSpoiled = [&](Use use) {
        const Node& norm = model[use.node];
        const auto isVector = [&](ValueId id) {
            return !id || (model[id].facts.rank() == 1 && areOneRow(model[id].facts, x));
        };
        const std::int64_t axis = norm.integer("axis", -1);
        return norm.is("LayerNormalization") &&
               !((axis == -1 || axis == 2) && isVector(norm.input(1)) && isVector(norm.input(2)));
    };
    return !model.passesOn(*model.producerOf(value)) && std::ranges::any_of(model.usesOf(value), isSpoiled) &&
           mayJoinItsNorm(model, value, {});
}

} // namespace fuselens::patterns
