// Folding modules leaves the nodes that belong to none of them, such as those that build a mask. These are folded too,
// in connected *runs*, but a run must not make the picture cyclic. With the links a→M→b and a→b, where M is a folded
// module, a fold of a and b would both feed M and read from it.
//
// So each node gets a *stage*: the largest number of links, on any path to the node, that cross into another group or
// start at a node that cannot be folded. Union-find then joins linked nodes only if their stages are equal. Above, a
// has stage 0 and b has stage 2, so they stay apart. A folded module counts as one node, since it is one card.
#include "core/picture/outline/grouping.h"

#include "core/base/text.h"
#include "core/picture/outline/dataflow.h"
#include "core/picture/outline/structure.h"

#include <algorithm>
#include <numeric>

namespace fuselens {
namespace {

using Module = Modules::Module;

/// A run of fewer nodes is not folded.
constexpr std::size_t shortestRun = 4;

std::string keyOfModule(GraphId graph, const Module& module) {
    return std::to_string(graph.index) + module.path;
}

std::string keyOfLayer(const Model& model, NodeId main) {
    return formatted("layer of value {}", model[main].output(0).index);
}

/// Whether each module is a series of repeats, or lies inside one.
std::vector<bool> repeatedModules(const std::vector<Module>& all) {
    std::vector<bool> isRepeated(all.size());
    for (std::size_t index = 1; index < all.size(); ++index)
        isRepeated[index] = isRepeated[all[index].parent] || all[index].repeats > 0;
    return isRepeated;
}

/// Whether each module has so many submodules and nodes of its own that opening it would spoil the overview.
std::vector<bool> crowdedModules(const std::vector<Module>& all) {
    constexpr std::size_t mostParts = 40;
    std::vector parts(std::from_range, all | std::views::transform(&Module::nodeCount));
    for (const Module& module : all | std::views::drop(1))
        parts[module.parent] -= module.nodeCount - 1;
    return {std::from_range, parts | std::views::transform([](std::size_t count) { return count > mostParts; })};
}

/// Whether each module starts open: if it holds nearly the whole graph or, with `Base::Repeats`, if it is the first of
/// a large series of repeated blocks and has submodules to show, or encloses that block.
std::vector<bool> openByDefault(const std::vector<Module>& all, Folding::Base base) {
    const std::size_t total = all.front().nodeCount;
    std::vector<bool> isOpen(all.size());
    const std::vector<bool> isRepeated = repeatedModules(all);
    const std::vector<bool> isCrowded = crowdedModules(all);
    std::vector<bool> hasChild(all.size());
    for (std::size_t index = 1; index < all.size(); ++index) {
        const Module& module = all[index];
        const Module& parent = all[module.parent];
        isOpen[index] = base == Folding::Base::Nothing || module.nodeCount < 2 ||
                        (!isRepeated[index] && module.nodeCount * 100 > total * (isCrowded[index] ? 90 : 75));
        const bool hasSubmodules = index + 1 < all.size() && std::cmp_equal(all[index + 1].parent, index);
        if (base == Folding::Base::Repeats && parent.repeats > 0 && !isRepeated[parent.parent] &&
            !hasChild[module.parent] && hasSubmodules && parent.nodeCount * 5 > total) {
            isOpen[index] = true;
            for (int around = parent.parent; around != 0; around = all[around].parent)
                isOpen[around] = true;
        }
        hasChild[module.parent] = true;
    }
    return isOpen;
}

/// Whether each module dwarfs its many siblings, as the head of a detector does its other steps. As one card among
/// them, it would hide much of the network.
std::vector<bool> outsizedModules(const std::vector<Module>& all) {
    std::vector<std::size_t> childCounts(all.size());
    for (const Module& module : all | std::views::drop(1))
        ++childCounts[module.parent];
    const std::vector<bool> isCrowded = crowdedModules(all);
    std::vector<bool> isOutsized(all.size());
    const std::vector<bool> isRepeated = repeatedModules(all);
    for (std::size_t index = 1; index < all.size(); ++index) {
        const Module& module = all[index];
        const Module& parent = all[module.parent];
        isOutsized[index] = !isRepeated[index] && childCounts[module.parent] >= 8 && !isCrowded[index] &&
                            module.nodeCount * childCounts[module.parent] > 3 * parent.nodeCount &&
                            module.nodeCount * 6 > all.front().nodeCount;
    }
    return isOutsized;
}

/// Adds folds and frames inside `frame` for the modules of one graph. `nodes` must not be empty, and hold no
/// auxiliaries of quantized layers.
class ModuleGrouper {
public:
    ModuleGrouper(Grouping& grouping, int frame, const Model& model, const std::vector<NodeId>& nodes,
                  const Modules& modules, const Folding& folding)
        : grouping_(grouping), model_(model), nodes_(nodes), folding_(folding), graph_(model[nodes.front()].graph),
          placeOf_(model.nodeIdLimit(), nodes.size()) {
        const std::vector<int> groups = groupsOf(modules, frame);
        for (const NodeId id : nodes) {
            groups_.push_back(groups[modules.of(id)]);
            placeOf_[id.index] = groups_.size() - 1;
        }
    }

    /// Folds the runs of nodes between the modules, and returns the group of each node.
    std::vector<int> withRunsFolded(const Chips& chips) && {
        const auto isFolded = [this](int group) { return grouping_[group].isFolded; };
        if (folding_.base != Folding::Base::Nothing && std::ranges::any_of(groups_, isFolded))
            for (const std::vector<std::size_t>& run : runsOf(chips) | std::views::values)
                if (run.size() >= shortestRun)
                    foldRun(run);
        return std::move(groups_);
    }

private:
    std::vector<int> groupsOf(const Modules& modules, int frame) {
        const std::vector<Module>& all = modules.all();
        const std::vector<bool> isOpen = openByDefault(all, folding_.base);
        const std::vector<bool> isOutsized = outsizedModules(all);
        const std::vector<std::vector<NodeId>> members = membersOf(modules);
        std::vector<int> groups(all.size(), frame);
        for (std::size_t index = 1; index < all.size(); ++index) {
            const Module& module = all[index];
            const Module& parent = all[module.parent];
            const std::string key = keyOfModule(graph_, module);
            const bool isSample =
                folding_.base == Folding::Base::Repeats && parent.repeats > 0 && isOpen[index] && module.nodeCount > 1;
            int around = groups[module.parent];
            if (isSample && grouping_[around].isFolded && grouping_[around].key == keyOfModule(graph_, parent))
                around = grouping_[around].parent;
            groups[index] = around;
            if (grouping_[around].isFolded)
                continue;
            // The first of the repeated blocks directly follows their parent in `all`.
            const bool lacksSample = folding_.base == Folding::Base::Repeats && module.repeats > 0 &&
                                     isOpen[index + 1] && all[index + 1].nodeCount > 1;
            const bool startsFramed = folding_.base == Folding::Base::Repeats && isOutsized[index] && !isOpen[index];
            const bool isChosen = folding_.chosen.contains(key) && folding_.base != Folding::Base::Nothing;
            if (folding_.isFolded(key, !isOpen[index] && !startsFramed))
                groups[index] = grouping_.add(
                    {key, lacksSample ? restOf(module) : titleOf(module, parent, members[index]), around, true});
            else if (isSample)
                groups[index] =
                    grouping_.add({key, formatted("{}, first of {}", module.title(), parent.repeats), around});
            else if (module.nodeCount > 1 && (isChosen || startsFramed))
                groups[index] = grouping_.add({key, module.title(), around});
        }
        return groups;
    }

    std::vector<std::vector<NodeId>> membersOf(const Modules& modules) const {
        std::vector<std::vector<NodeId>> members(modules.all().size());
        for (const NodeId id : nodes_)
            for (int module = modules.of(id); module != 0; module = modules.all()[module].parent)
                members[module].push_back(id);
        return members;
    }

    /// A number says nothing about a module that is no repeat, so its card names its operators: "model.2 · 4 Conv".
    std::string titleOf(const Module& module, const Module& parent, const std::vector<NodeId>& members) const {
        constexpr std::size_t longest = 29;
        std::string title = module.title();
        const std::size_t dot = title.find_last_not_of("0123456789");
        if (parent.repeats > 0 || title.size() > longest || dot == std::string::npos || title[dot] != '.')
            return title;
        const std::string work = mainOperatorsOf(model_, members, longest - title.size());
        return work.empty() ? title : title + " · " + work;
    }

    static std::string restOf(Module blocks) {
        --blocks.repeats;
        return blocks.title() + " more";
    }

    /// Each folded module and each other node, as indices into `nodes_`, in topological order.
    std::vector<std::vector<int>> cardsInOrder() const {
        std::vector<int> folds;
        for (const int group : groups_)
            folds.push_back(grouping_[group].isFolded ? group : 0);
        return acyclicParts(dataflowOf(model_, nodes_, grouping_.layers()),
                            {std::from_range, std::views::iota(0, static_cast<int>(nodes_.size()))}, folds);
    }

    /// The nodes from which wires lead to those at the `places`.
    std::vector<std::size_t> producersOf(const std::vector<int>& places, const Chips& chips) const {
        std::vector<ValueId> reads;
        for (const int place : places) {
            reads.append_range(model_[nodes_[place]].inputs);
            reads.append_range(model_.capturesOf(nodes_[place]));
        }
        std::vector<std::size_t> producers;
        const QuantizedLayers& layers = grouping_.layers();
        for (const ValueId read : reads)
            if (const ValueId source = chips.sourceOf(model_, layers.unquantized(model_, read)))
                if (const NodeId producer = layers.mainOf(model_[source].producer);
                    producer && placeOf_[producer.index] < nodes_.size())
                    producers.push_back(placeOf_[producer.index]);
        return producers;
    }

    /// The runs, as indices into `nodes_`, keyed by the first index of each.
    std::map<std::size_t, std::vector<std::size_t>> runsOf(const Chips& chips) const {
        std::vector<std::size_t> parents(nodes_.size());
        std::ranges::iota(parents, 0);
        const auto rootOf = [&](std::size_t place) {
            while (parents[place] != place)
                place = parents[place] = parents[parents[place]];
            return place;
        };
        const auto isFoldable = [&](std::size_t place) {
            const Node& node = model_[nodes_[place]];
            const Grouping::Group& group = grouping_[groups_[place]];
            return !group.isFolded && !folding_.chosen.contains(group.key) && !node.is("Constant") &&
                   node.bodies().empty() && !chips.hides(model_, node.output(0));
        };
        if (std::ranges::count_if(parents, isFoldable) < std::ptrdiff_t{shortestRun})
            return {};
        std::vector<int> stages(nodes_.size());
        for (const std::vector<int>& card : cardsInOrder()) {
            const std::size_t first = card.front();
            const std::vector<std::size_t> producers = producersOf(card, chips);
            int stage = 0;
            for (const std::size_t producer : producers)
                stage = std::max(stage, stages[producer] +
                                            (isFoldable(producer) && groups_[producer] == groups_[first] ? 0 : 1));
            for (const int place : card)
                stages[place] = stage;
            for (const std::size_t producer : producers)
                if (isFoldable(first) && stages[producer] == stage) {
                    const std::size_t one = rootOf(producer);
                    const std::size_t other = rootOf(first);
                    parents[std::max(one, other)] = std::min(one, other);
                }
        }
        std::map<std::size_t, std::vector<std::size_t>> runs;
        for (std::size_t place = 0; place < nodes_.size(); ++place)
            if (isFoldable(place))
                runs[rootOf(place)].push_back(place);
        return runs;
    }

    void foldRun(const std::vector<std::size_t>& run) {
        const Node& last = model_[nodes_[run.back()]];
        std::string title = printable(model_[nodes_[run.front()]].op) + " … " + printable(last.op);
        for (const std::size_t place : run)
            for (const ValueId input : model_[nodes_[place]].inputs)
                if (input && model_[input].kind == Value::Kind::Input && !model_[input].stored)
                    title = "from " + printable(model_[input].name);
        const std::string key = formatted("run to value {} in graph {}", last.output(0).index, graph_.index);
        const int group = grouping_.add({key, title, groups_[run.front()], folding_.isFolded(key, true)});
        for (const std::size_t place : run)
            groups_[place] = group;
    }

    Grouping& grouping_;
    const Model& model_;
    const std::vector<NodeId>& nodes_;
    const Folding& folding_;
    GraphId graph_;
    /// The group of each of `nodes_`.
    std::vector<int> groups_;
    /// The index in `nodes_` for each node's id, or the size of `nodes_` for a node that is not among them.
    std::vector<std::size_t> placeOf_;
};

} // namespace

Grouping::Grouping(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips) {
    addGraph(model, order, viewpoint, chips, 0);
}

int Grouping::add(Group group) {
    groups_.push_back(std::move(group));
    return static_cast<int>(groups_.size()) - 1;
}

void Grouping::put(NodeId node, int group) {
    nodes_.push_back(node);
    assign(node, group);
    if (groups_[group].isFolded)
        groups_[group].nodes.push_back(node);
}

void Grouping::assign(NodeId node, int group) {
    if (group == 0)
        return;
    groupOf_.resize(std::max(groupOf_.size(), node.index + 1UZ));
    groupOf_[node.index] = group;
}

void Grouping::addGraph(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips,
                        int frame) {
    const GraphId graph = frame == 0 ? viewpoint.graph : groups_[frame].body;
    const std::vector<NodeId>& own = order.nodesOf(graph);
    layers_.find(model, own);
    std::vector<NodeId> mains = own;
    std::erase_if(mains, [this](NodeId id) { return layers_.isAuxiliary(id); });
    std::vector groups(mains.size(), frame);
    if (viewpoint.folding.foldsModules() && !own.empty())
        groups = ModuleGrouper(*this, frame, model, mains,
                               modules_.try_emplace(graph, model, own, layers_).first->second, viewpoint.folding)
                     .withRunsFolded(chips);
    const Details& details = viewpoint.details;
    for (auto [id, group] : std::views::zip(mains, groups)) {
        // Where quantize/dequantize pairs are chips, a layer that has no other auxiliaries is one card already.
        if (layers_.hasAuxiliaries(id) && !groups_[group].isFolded && !details.quantisedNodes &&
            (details.quantisers || !layers_.isQdq(id))) {
            const std::string key = keyOfLayer(model, id);
            group = add({.key = key,
                         .title = printable(model[id].op),
                         .parent = group,
                         .isFolded = viewpoint.folding.isFolded(key, true),
                         .layer = id});
        }
        assign(id, group);
    }
    for (const NodeId id : own) {
        const int group = of(layers_.mainOf(id));
        if (!viewpoint.openBodies.empty() && !viewpoint.focus && !groups_[group].isFolded)
            for (const GraphId body : model[id].bodies())
                if (viewpoint.openBodies.contains(body))
                    addGraph(model, order, viewpoint, chips,
                             frameOf_[body] =
                                 add({.title = printable(model[body].name), .parent = group, .body = body}));
        put(id, group);
    }
}

Folding Grouping::unfoldedAround(const Model& model, NodeId node, Folding folding) const {
    if (layers_.hasAuxiliaries(node))
        folding.chosen[keyOfLayer(model, layers_.mainOf(node))] = false;
    if (groups_[of(node)].layer)
        return folding;
    const GraphId graph = model[node].graph;
    const Modules& modules = modules_.at(graph);
    const std::string& fold = groups_[of(node)].key;
    for (int module = modules.of(node); module != 0; module = modules.all()[module].parent) {
        if (const std::string key = keyOfModule(graph, modules.all()[module]); key.starts_with(fold))
            folding.chosen[key] = false;
    }
    folding.chosen[fold] = false;
    return folding;
}

std::string moduleAround(const Model& model, NodeId node, const std::string& fold) {
    const GraphId graph = model[node].graph;
    const Modules modules(model, Order(model).nodesOf(graph));
    for (int module = modules.of(node); module != 0; module = modules.all()[module].parent)
        if (std::string key = keyOfModule(graph, modules.all()[module]);
            modules.all()[module].nodeCount > 1 && (fold.empty() || (fold.starts_with(key) && fold != key)))
            return key;
    return "";
}

std::vector<Family> familiesOf(const Model& model, const std::vector<ValueId>& values, const Folding& folding) {
    constexpr std::size_t smallest = 4;
    const auto stemOf = [&](ValueId id) {
        const std::string_view name = model[id].name;
        const std::size_t digit = name.find_first_of("0123456789");
        return name.substr(0, digit == std::string_view::npos ? 0 : digit);
    };
    std::unordered_map<std::string_view, std::vector<ValueId>> byStem;
    for (const ValueId id : values)
        byStem[stemOf(id)].push_back(id);

    std::vector<Family> families;
    for (const ValueId id : values) {
        const std::vector<ValueId>& members = byStem[stemOf(id)];
        const std::string title = printable(stemOf(id)) + "*";
        if (stemOf(id).empty() || members.size() < smallest || !folding.isFolded(title, true))
            families.push_back({.values = {id}});
        else if (id == members.front())
            families.push_back({title, formatted("{} ×{}", title, members.size()), members});
    }
    return families;
}

} // namespace fuselens
