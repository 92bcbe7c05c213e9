#include "core/compare/subgraph_pair.h"

#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

constexpr std::size_t maxNodes = 300;
constexpr std::size_t maxExpanded = 40;
/// Up to this size, a subgraph includes even the nodes whose results inference knows, which tests the inference.
constexpr std::size_t maxNodesWithoutFolding = 32;

} // namespace

void Equalities::add(ValueId inFirst, ValueId inSecond) {
    const ValueId own = leaderOf(0, inFirst) ? leaderOf(0, inFirst) : inFirst;
    const ValueId leader = leaderOf(1, inSecond) ? leaderOf(1, inSecond) : own;
    parents_[0][own.index] = parents_[1][inSecond.index] = leader;
}

ValueId Equalities::leaderOf(std::size_t side, ValueId id) const {
    Parents& parents = parents_[0];
    for (id = parents_.at(side)[id.index]; id && parents[id.index] != id;)
        id = parents[id.index] = parents[parents[id.index].index];
    return id;
}

SubgraphPair::SubgraphPair(const std::array<Side, 2>& sides, const Equalities& equalities,
                           std::array<ValueId, 2> results, std::set<ValueId> expanded)
    : sides_(sides), equalities_(equalities), results_(results), expanded_(std::move(expanded)) {
    for (;;) {
        subgraphs_ = {collect(0), collect(1)};
        const ValueId unshared = latestUnshared();
        if (!canRun_ || !unshared || expanded_.size() >= maxExpanded)
            return;
        expanded_.insert(unshared);
    }
}

bool SubgraphPair::isLeaf(std::size_t side, ValueId id, std::size_t nodesSoFar) const {
    const Value& value = sides_.at(side).model[id];
    const ValueId leader = equalities_.leaderOf(side, id);
    return !value.producer || value.stored || (leader && !expanded_.contains(leader)) ||
           (nodesSoFar > maxNodesWithoutFolding && (value.facts.constant || value.facts.integers()));
}

SubgraphPair::Subgraph SubgraphPair::collect(std::size_t side) {
    const auto& [model, order] = sides_.at(side);
    Subgraph subgraph;
    std::unordered_set<NodeId> seenNodes;
    std::unordered_set<ValueId> seenLeaves;
    std::vector<std::pair<NodeId, std::vector<ValueId>>> stack;
    const auto enter = [&](ValueId id, bool forShape) {
        if (!id || seenNodes.contains(model[id].producer))
            return;
        const Value& value = model[id];
        if (seenLeaves.contains(id) || isLeaf(side, id, seenNodes.size())) {
            if (seenLeaves.insert(id).second)
                subgraph.leaves.push_back(id);
            if (!forShape && !value.facts.constant && !value.facts.elements && !value.facts.fill)
                subgraph.dataLeaders.insert(equalities_.leaderOf(side, id));
            return;
        }
        const Node& node = model[value.producer];
        canRun_ &= node.bodies().empty() && !model.calledBy(node) && !node.hasReferences();
        seenNodes.insert(value.producer);
        stack.emplace_back(value.producer, node.inputs).second.append_range(order.captures(value.producer));
    };
    for (enter(results_.at(side), false); !stack.empty();) {
        auto& [node, reads] = stack.back();
        canRun_ &= seenNodes.size() < maxNodes;
        if (reads.empty() || seenNodes.size() >= maxNodes) {
            subgraph.nodes.push_back(node);
            stack.pop_back();
        } else {
            const ValueId read = reads.back();
            reads.pop_back();
            enter(read, model[node].is("Shape") || model[node].is("Size"));
        }
    }
    // A node that runs for one of its results gives the others too.
    for (const NodeId id : subgraph.nodes)
        for (const ValueId output : model[id].outputs)
            if (output && seenLeaves.contains(output)) {
                std::erase(subgraph.leaves, output);
                subgraph.dataLeaders.erase(equalities_.leaderOf(side, output));
            }
    return subgraph;
}

/// The latest leaf that only one subgraph reads, or none. The other subgraph may compute it from earlier values.
ValueId SubgraphPair::latestUnshared() const {
    std::vector<ValueId> unshared;
    std::ranges::set_symmetric_difference(subgraphs_[0].dataLeaders, subgraphs_[1].dataLeaders,
                                          std::back_inserter(unshared));
    const Model& first = sides_[0].model;
    std::erase_if(unshared, [&](ValueId id) { return !id || !first[id].producer || expanded_.contains(id); });
    const auto place = [&](ValueId id) { return std::pair(first[id].graph, first.producerOf(id)->position); };
    return unshared.empty() ? ValueId() : std::ranges::max(unshared, {}, place);
}

SubgraphCheck SubgraphPair::makeCheck(const std::vector<ConcreteSizes>& sizeSets) const {
    const Model& first = sides_[0].model;
    std::vector<SubgraphCheck::Part> parts;
    std::vector<SubgraphCheck::Input> inputs;
    std::map<ValueId, std::size_t> places;
    for (std::size_t side = 0; side < 2; ++side) {
        const Model& model = sides_.at(side).model;
        parts.push_back({model, subgraphs_.at(side).nodes, {}, {results_.at(side)}});
        for (const ValueId id : subgraphs_.at(side).leaves) {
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
    return {parts[0], parts[1], std::move(inputs), first[results_[0]].graph, sizeSets};
}

} // namespace fuselens
