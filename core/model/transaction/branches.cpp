#include "core/model/transaction/branches.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

/// The values of a branch that it reads and no node gives.
std::vector<ValueId> ownInitializers(const Model& model, GraphId branch) {
    std::vector<ValueId> reads = model[branch].outputs;
    for (const NodeId id : model.nodesWithin(branch)) {
        reads.append_range(model[id].inputs);
        for (const GraphId body : model[id].bodies())
            reads.append_range(model[body].outputs);
    }
    std::erase_if(reads, [&](ValueId id) { return !id || model[id].graph != branch || model[id].producer; });
    return reads;
}

} // namespace

GraphId liveBranchOf(const Model& model, const Node& node) {
    const auto condition = node.is("If") && node.input(0) ? model[node.input(0)].facts.number() : std::nullopt;
    const auto* bodies =
        condition ? node.find<std::vector<GraphId>>(*condition != 0 ? "then_branch" : "else_branch") : nullptr;
    if (!bodies || bodies->size() != 1)
        return {};
    const GraphId branch = bodies->front();
    if (!model[branch].inputs.empty() || model[branch].outputs.size() != node.outputs.size() ||
        !std::ranges::all_of(ownInitializers(model, branch), [&](ValueId id) { return model[id].isStoredConstant(); }))
        return {};
    // An output may need an Identity, which takes sequences only from opset 14 on.
    for (const auto [result, given] : std::views::zip(node.outputs, model[branch].outputs))
        if (result && model[result].outputCount > 0 && !canYield(model, branch, given) &&
            model[given].facts.container && node.opset < 14)
            return {};
    return branch;
}

bool canYield(const Model& model, GraphId branch, ValueId output) {
    const Value& value = model[output];
    return value.graph == branch && value.producer && !value.stored && value.outputCount == 1;
}

std::vector<NodeId> moveOutOf(Draft& model, GraphId branch, const std::vector<NodeId>& dropped) {
    const GraphId root = model.rootOf(branch);
    for (const ValueId id : ownInitializers(model, branch)) {
        model.edit(id).graph = root;
        model.edit(id).added = true;
    }
    const std::unordered_set<NodeId> stays(std::from_range, dropped);
    std::vector<NodeId> moved = model.nodesOfBody(branch);
    std::erase_if(moved, [&](NodeId id) { return stays.contains(id); });
    for (const NodeId id : moved) {
        model.move(id, model[branch].owner);
        for (const ValueId output : model[id].outputs)
            if (output)
                model.edit(output).added = true;
    }
    return moved;
}

} // namespace fuselens
