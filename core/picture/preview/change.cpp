#include "core/picture/preview/change.h"

#include "core/model/proto/schema.h"
#include "core/model/transaction/transaction.h"
#include "core/picture/outline/outline.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

/// Walks a set of nodes. It keeps its own map of producers, since the model's map lacks removed nodes.
class Subgraph {
public:
    Subgraph(const Model& model, const std::vector<NodeId>& nodes) : model_(model) {
        for (const NodeId id : nodes)
            for (const ValueId output : model[id].outputs)
                if (output)
                    producers_[output] = id;
    }

    NodeId producerOf(ValueId value) const { return producers_.contains(value) ? producers_.at(value) : NodeId(); }

    /// Takes `last` and its ancestors that are not yet taken, in a topological order that keeps chains together.
    std::vector<NodeId> takeUpTo(NodeId last) {
        std::vector<NodeId> taken;
        // Each node is pushed twice: to visit its inputs, and then to be taken.
        for (std::vector stack{std::pair{last, false}}; !stack.empty();) {
            const auto [id, isOpened] = stack.back();
            stack.pop_back();
            if (isOpened) {
                if (take(id))
                    taken.push_back(id);
            } else if (id && opened_.insert(id).second) {
                stack.emplace_back(id, true);
                for (const ValueId read : readsOf(model_, id) | std::views::reverse)
                    stack.emplace_back(producerOf(read), false);
            }
        }
        return taken;
    }

    /// Returns false if the node has been taken before.
    bool take(NodeId id) { return taken_.insert(id).second; }

private:
    const Model& model_;
    std::unordered_map<ValueId, NodeId> producers_;
    std::unordered_set<NodeId> opened_;
    std::unordered_set<NodeId> taken_;
};

Change::Side sideOf(const Model& model, GraphId graph, std::vector<NodeId> nodes) {
    std::erase_if(nodes, [&](NodeId id) { return model[id].is("Constant") || model[id].graph != graph; });
    std::ranges::sort(nodes, std::greater(), [&](NodeId id) { return std::pair(model[id].position, id); });
    Subgraph subgraph(model, nodes);
    Change::Side side{model};
    for (const NodeId id : nodes)
        side.nodes.append_range(subgraph.takeUpTo(id));
    return side;
}

/// Fills in `change.results` from the outputs of `side` that have readers outside it, in that side's model.
void findResults(Change& change, const Change::Side& side) {
    const Model& after = change.sides[1].model;
    const std::set<NodeId> inside(std::from_range, side.nodes);
    for (const NodeId id : side.nodes)
        for (const ValueId value : side.model[id].outputs | std::views::filter(&ValueId::operator bool)) {
            const std::vector<Use>& uses = side.model.usesOf(value);
            const auto reader = std::ranges::find_if(uses, [&](Use use) {
                return !inside.contains(side.model.ownerIn(side.model[id].graph, use.node)) && after.has(use.node);
            });
            if (reader != uses.end())
                change.results.push_back({value, after[reader->node].input(reader->input)});
            else if (side.model[value].outputCount > 0)
                change.results.push_back({value, value});
        }
}

/// The usual word for what a pattern or a specification calls an input.
std::string roleName(std::string name) {
    static const std::map<std::string, std::string> usual{{"Q", "query"},
                                                          {"K", "key"},
                                                          {"Kᵀ", "key"},
                                                          {"V", "value"},
                                                          {"past K", "past key"},
                                                          {"past V", "past value"},
                                                          {"attn_mask", "mask"},
                                                          {"attention_bias", "mask"},
                                                          {"cos_cache", "cos"},
                                                          {"sin_cache", "sin"},
                                                          {"X", "x"}};
    if (usual.contains(name))
        return usual.at(name);
    std::ranges::replace(name, '_', ' ');
    return printable(name);
}

void readSite(Change& change, const Site& site, const Fusion& fusion) {
    using enum PatternData::Kind;
    for (const auto& binding : site.bindings) {
        const PatternData* pattern = binding.first;
        const ValueId value = binding.second;
        const auto isSame = [&](const Change::Binding& other) {
            return other.name == pattern->name && other.value == value;
        };
        if (value && !pattern->name.empty() &&
            std::ranges::contains(std::array{Value, Computed, Constant, Scalar}, pattern->kind) &&
            std::ranges::none_of(change.bindings, isSame))
            change.bindings.push_back({pattern->name, value});
    }

    Subgraph rest(site.model, change.sides[0].nodes);
    for (const Part& part : fusion.parts) {
        if (!site.has(part.end))
            continue;
        std::vector<NodeId> nodes;
        if (!part.start)
            nodes = rest.takeUpTo(rest.producerOf(site[part.end]));
        else
            for (const Use use : site.path(site[*part.start], site[part.end]))
                if (rest.take(use.node))
                    nodes.push_back(use.node);
        std::erase_if(nodes, [&](NodeId id) { return change.kept.contains(id); });
        change.parts[0].push_back({part.title, nodes});
    }
}

/// Of the added nodes that do more than arithmetic on elements and moving them about, the one with the most inputs.
NodeId fusedNodeOf(const Change& change) {
    const Model& model = change.sides[1].model;
    NodeId fused;
    for (const NodeId id : change.sides[1].nodes)
        if (const Node& node = model[id]; !change.kept.contains(id) && node.inputs.size() > 1 && !node.is("Range") &&
                                          !model.operatorOf(node).has(trait::elementwise | trait::movesElements |
                                                                      trait::computesNothing | trait::reduces) &&
                                          (!fused || node.inputs.size() >= model[fused].inputs.size()))
            fused = id;
    return fused;
}

/// Follows each input of the fused node back through the added nodes, and its results forward.
void readAroundFused(Change& change) {
    const auto& [model, nodes] = change.sides[1];
    const Node& fused = model[change.fused];
    const auto addPart = [&](std::string title, std::vector<NodeId> part) {
        std::erase_if(part, [&](NodeId id) { return change.kept.contains(id); });
        change.parts[1].push_back({std::move(title), std::move(part)});
    };
    for (const auto [index, input] : std::views::enumerate(fused.inputs))
        if (const std::string name = inputName(model, fused, index); input && name != std::to_string(index))
            change.roles.try_emplace(input, roleName(name));
    Subgraph rest(model, nodes);
    for (const ValueId input : fused.inputs)
        if (change.roles.contains(input))
            addPart("prepare " + change.roles[input], rest.takeUpTo(rest.producerOf(input)));
    for (const NodeId id : nodes | std::views::reverse)
        if (const auto role = change.roles.find(model[id].output(0));
            role != change.roles.end() && !model[role->first].facts.elements)
            for (const ValueId input : model[id].inputs)
                if (input && !model[input].facts.elements && !model[id].is("Shape"))
                    change.roles.try_emplace(input, role->second);

    std::vector<NodeId> following;
    std::unordered_set<ValueId> derived(std::from_range, fused.outputs);
    derived.erase(ValueId());
    for (const NodeId id : nodes)
        if (std::ranges::any_of(model[id].inputs, [&](ValueId input) { return derived.contains(input); })) {
            derived.insert_range(model[id].outputs | std::views::filter(&ValueId::operator bool));
            following.push_back(id);
        }
    addPart("finish result", following);
}

void findRoles(Change& change) {
    if (change.fused = fusedNodeOf(change); change.fused)
        readAroundFused(change);
    // The pattern's own names come first, since the formula uses them.
    for (const Change::Binding& binding : change.bindings | std::views::reverse)
        change.roles[binding.value] = roleName(binding.name);
}

} // namespace

Change Change::of(const Model& model, const Match& match) {
    Transaction trial = Transaction::trialOn(model);
    PatchEffect effect = trial.apply(match.patch);
    const Model& after = trial.model();
    const GraphId graph = model[match.patch.site].graph;
    Change change;
    for (const NodeId id : match.nodes)
        if (after.has(id) && model[id].graph == graph)
            change.kept.insert(id);
    if (match.patch.inlined)
        effect.added.append_range(model.nodesOfBody(match.patch.inlined) |
                                  std::views::filter([&](NodeId id) { return after.has(id); }));
    effect.added.append_range(change.kept);
    change.sides = {sideOf(model, graph, match.nodes), sideOf(after, graph, effect.added)};
    findResults(change, change.sides[0]);
    if (const auto site =
            match.key.fusion->isMinor ? std::nullopt : matchAt(model, *match.key.fusion, match.key.result))
        readSite(change, *site, *match.key.fusion);
    findRoles(change);
    return change;
}

Change Change::of(const Model& model, NodeId fused) {
    const auto& origin = model[fused].origin;
    const auto isSibling = [&](NodeId id) { return model[id].origin == origin; };
    Change change{
        {sideOf(model, model[fused].graph, origin->replaced),
         sideOf(model, model[fused].graph, {std::from_range, model.nodes() | std::views::filter(isSibling)})}};
    findResults(change, change.sides[1]);
    findRoles(change);
    return change;
}

} // namespace fuselens
