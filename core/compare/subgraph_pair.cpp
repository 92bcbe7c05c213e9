#include "core/compare/subgraph_pair.h"

#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

constexpr std::size_t mostNodes = 300;
constexpr std::size_t mostOpened = 40;
/// Up to this size, a cone runs even what inference knows the result of.
constexpr std::size_t distrustfulSize = 32;

} // namespace

void Equalities::add(ValueId inFirst, ValueId inSecond) {
    const ValueId own = leaderOf(0, inFirst) ? leaderOf(0, inFirst) : inFirst;
    const ValueId leader = leaderOf(1, inSecond) ? leaderOf(1, inSecond) : own;
    links_[0][own.index] = links_[1][inSecond.index] = leader;
}

ValueId Equalities::leaderOf(std::size_t side, ValueId id) const {
    Links& links = links_[0];
    for (id = links_.at(side)[id.index]; id && links[id.index] != id;)
        id = links[id.index] = links[links[id.index].index];
    return id;
}

SubgraphPair::SubgraphPair(const std::array<Side, 2>& sides, const Equalities& equalities, std::array<ValueId, 2> tips,
                           std::set<ValueId> opened)
    : sides_(sides), equalities_(equalities), tips_(tips), opened_(std::move(opened)) {
    for (;;) {
        cones_ = {grow(0), grow(1)};
        const ValueId unshared = latestUnshared();
        if (!canRun_ || !unshared || opened_.size() >= mostOpened)
            return;
        opened_.insert(unshared);
    }
}

bool SubgraphPair::isLeaf(std::size_t side, ValueId id, std::size_t nodesSoFar) const {
    const Value& value = sides_.at(side).model[id];
    const ValueId leader = equalities_.leaderOf(side, id);
    return !value.producer || value.stored || (leader && !opened_.contains(leader)) ||
           (nodesSoFar > distrustfulSize && (value.facts.constant || value.facts.integers()));
}

SubgraphPair::Cone SubgraphPair::grow(std::size_t side) {
    const auto& [model, order] = sides_.at(side);
    Cone cone;
    std::unordered_set<NodeId> seenNodes;
    std::unordered_set<ValueId> seenLeaves;
    std::vector<std::pair<NodeId, std::vector<ValueId>>> stack;
    const auto enter = [&](ValueId id, bool forShape) {
        if (!id || seenNodes.contains(model[id].producer))
            return;
        const Value& value = model[id];
        if (seenLeaves.contains(id) || isLeaf(side, id, seenNodes.size())) {
            if (seenLeaves.insert(id).second)
                cone.leaves.push_back(id);
            if (!forShape && !value.facts.constant && !value.facts.elements && !value.facts.fill)
                cone.data.insert(equalities_.leaderOf(side, id));
            return;
        }
        const Node& node = model[value.producer];
        canRun_ &= node.bodies().empty() && !model.calledBy(node) && !node.hasReferences();
        seenNodes.insert(value.producer);
        stack.emplace_back(value.producer, node.inputs).second.append_range(order.captures(value.producer));
    };
    for (enter(tips_.at(side), false); !stack.empty();) {
        auto& [node, reads] = stack.back();
        canRun_ &= seenNodes.size() < mostNodes;
        if (reads.empty() || seenNodes.size() >= mostNodes) {
            cone.nodes.push_back(node);
            stack.pop_back();
        } else {
            const ValueId read = reads.back();
            reads.pop_back();
            enter(read, model[node].is("Shape") || model[node].is("Size"));
        }
    }
    // A node that runs for one of its results gives the others too.
    for (const NodeId id : cone.nodes)
        for (const ValueId output : model[id].outputs)
            if (output && seenLeaves.contains(output)) {
                std::erase(cone.leaves, output);
                cone.data.erase(equalities_.leaderOf(side, output));
            }
    return cone;
}

/// One cone may read a value that the other computes for itself, from what lies before it.
ValueId SubgraphPair::latestUnshared() const {
    std::vector<ValueId> unshared;
    std::ranges::set_symmetric_difference(cones_[0].data, cones_[1].data, std::back_inserter(unshared));
    const Model& first = sides_[0].model;
    std::erase_if(unshared, [&](ValueId id) { return !id || !first[id].producer || opened_.contains(id); });
    const auto place = [&](ValueId id) { return std::pair(first[id].graph, first.producerOf(id)->position); };
    return unshared.empty() ? ValueId() : std::ranges::max(unshared, {}, place);
}

SubgraphCheck SubgraphPair::experiment(const std::vector<ConcreteSizes>& sizeSets) const {
    const Model& first = sides_[0].model;
    std::vector<SubgraphCheck::Part> parts;
    std::vector<SubgraphCheck::Input> inputs;
    std::map<ValueId, std::size_t> places;
    for (std::size_t side = 0; side < 2; ++side) {
        const Model& model = sides_.at(side).model;
        parts.push_back({model, cones_.at(side).nodes, {}, {tips_.at(side)}});
        for (const ValueId id : cones_.at(side).leaves) {
            const Value& value = model[id];
            if (value.facts.integers() || (value.facts.constant && !isNumeric(value.facts.type)))
                continue;
            // An input that only this model has keeps its default.
            const ValueId leader = value.facts.constant ? ValueId() : equalities_.leaderOf(side, id);
            const std::size_t place = leader ? places.try_emplace(leader, inputs.size()).first->second : inputs.size();
            if (place == inputs.size() && leader)
                inputs.push_back(
                    {first[leader].facts, isShapeType(value.facts.type) ? rowsIndexedBy(model, id) : std::nullopt});
            else if (place == inputs.size())
                inputs.push_back({value.stored ? Facts::of(value.stored) : value.facts});
            parts.back().fed.emplace_back(id, place);
        }
    }
    return {parts[0], parts[1], std::move(inputs), first[tips_[0]].graph, sizeSets};
}

} // namespace fuselens
