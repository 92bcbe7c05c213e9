#include "core/inspect/outline.h"

#include <algorithm>
#include <set>
#include <span>

namespace fuselens {

namespace {

std::vector<NodeId> neighboursOf(const Model& model, const Order& order, NodeId id, bool isUpstream) {
    std::vector<ValueId> values = isUpstream ? model[id].inputs : model[id].outputs;
    if (isUpstream)
        values.append_range(order.captures(id));
    std::erase(values, ValueId());
    std::vector<NodeId> nodes;
    for (const ValueId value : values)
        if (isUpstream)
            nodes.push_back(model[value].producer);
        else
            nodes.append_range(model[value].uses | std::views::transform([&](Use use) {
                                   return model.ownerIn(model[id].graph, use.node);
                               }));
    return nodes;
}

/// The `starts` and the nodes within some steps of them.
std::vector<NodeId> spread(const Model& model, const Order& order, const std::vector<NodeId>& starts, bool isUpstream,
                           int steps) {
    std::vector<bool> seen(model.nodeIdLimit());
    std::vector<NodeId> found;
    const auto add = [&](NodeId id) {
        if (model.has(id) && !seen[id.index]) {
            seen[id.index] = true;
            found.push_back(id);
        }
    };
    std::ranges::for_each(starts, add);
    for (std::size_t next = 0; steps > 0 && next < found.size(); --steps)
        for (const std::size_t end = found.size(); next < end; ++next)
            std::ranges::for_each(neighboursOf(model, order, found[next], isUpstream), add);
    return found;
}

} // namespace

std::vector<bool> Focus::members(const Model& model, const Order& order) const {
    constexpr int neighbourhood = 3;
    std::vector<NodeId> starts;
    for (const NodeId id : nodes)
        if (id.index < model.nodeIdLimit())
            starts.push_back(model.has(id) || !model[id].output(0) ? id : model[model[id].output(0)].producer);
    std::vector<bool> isMember(model.nodeIdLimit());
    for (const Reach direction : {Reach::Upstream, Reach::Downstream}) {
        const int steps = reach == Reach::Neighbours ? neighbourhood : INT32_MAX * static_cast<int>(reach == direction);
        for (const NodeId id : spread(model, order, starts, direction == Reach::Upstream, steps))
            isMember[id.index] = true;
    }
    return isMember;
}

Outline::Outline(const Model& model)
    : itemOfNode(model.nodeIdLimit(), -1), itemOfValue(model.valueIdLimit(), -1), model_(&model) {}

Outline::Outline(const Model& model, const Viewpoint& viewpoint) : Outline(model) {
    const Order order(model);
    const Graph& graph = model[viewpoint.graph];
    const std::vector<NodeId>& nodes = order.nodesOf(viewpoint.graph);
    const std::vector<bool> isShown =
        viewpoint.focus ? viewpoint.focus->members(model, order) : std::vector(model.nodeIdLimit(), true);
    std::vector<int> folds;
    if (viewpoint.folding.isActive()) {
        modules = std::make_shared<Modules>(model, nodes);
        folds = viewpoint.folding.foldsOf(*modules);
    }

    if (!viewpoint.focus)
        for (const ValueId input : graph.inputs)
            giverOf(input);
    for (const NodeId id : nodes) {
        const Node& node = model[id];
        if (!isShown[id.index] || (node.output(0) && model[node.output(0)].stored))
            continue;
        const int fold = modules ? folds[modules->of(id)] : 0;
        addNode(id, node.inputs, fold);
        if (!order.captures(id).empty())
            addNode(id, order.captures(id), fold);
    }

    const auto leavesFocus = [&](Use use) { return !isShown[model.ownerIn(viewpoint.graph, use.node).index]; };
    if (viewpoint.focus)
        for (const NodeId id : nodes)
            for (const ValueId value : model[id].outputs)
                if (value && itemOfNode[id.index] >= 0 && model[value].outputCount == 0 &&
                    std::ranges::any_of(model[value].uses, leavesFocus))
                    addOutput(value);
    for (const ValueId output : graph.outputs)
        if (!viewpoint.focus || itemOfValue[output.index] >= 0)
            addOutput(output);
    if (modules)
        dropRepeatedLinks();
}

int Outline::giverOf(ValueId value) {
    if (itemOfValue[value.index] < 0) {
        itemOfValue[value.index] = static_cast<int>(items.size());
        items.push_back({Item::Kind::Input, keyOf(value), {}, value});
    }
    return itemOfValue[value.index];
}

void Outline::addNode(NodeId id, const std::vector<ValueId>& reads, int fold) {
    const Model& model = *model_;
    const std::size_t firstLink = links.size();
    for (const ValueId value : reads) {
        const auto recent = std::span(links).subspan(firstLink) | std::views::reverse | std::views::take(8);
        if (value && !model[value].isStoredConstant() && !std::ranges::contains(recent, value, &Link::value))
            links.push_back({giverOf(value), 0, value});
    }

    const auto& outputs = model[id].outputs;
    int& item = itemOfNode[id.index];
    if (item < 0)
        item = fold == 0 ? static_cast<int>(items.size()) : itemOfFold_.try_emplace(fold, items.size()).first->second;
    if (item == std::ssize(items)) {
        const auto first = std::ranges::find_if(outputs, &ValueId::operator bool);
        const ValueId value = first == outputs.end() ? ValueId() : *first;
        items.push_back(fold == 0 ? Item{Item::Kind::Node, value ? keyOf(value) : 4 * id.index + 3, id, value}
                                  : Item{Item::Kind::Fold, 4 * id.index + 2, id, {}, fold});
    }
    for (Link& link : std::span(links).subspan(firstLink))
        link.to = item;
    for (const ValueId output : outputs)
        if (output)
            itemOfValue[output.index] = item;
}

void Outline::addOutput(ValueId value) {
    const int giver = giverOf(value);
    links.push_back({giver, static_cast<int>(items.size()), value});
    items.push_back({Item::Kind::Output, keyOf(value) + 1, {}, value});
}

/// One link between two cards is enough where either is a fold.
void Outline::dropRepeatedLinks() {
    std::set<std::pair<int, int>> seen;
    std::erase_if(links, [&](const Link& link) {
        const bool hasFold = items[link.from].module != 0 || items[link.to].module != 0;
        return link.from == link.to || (hasFold && !seen.emplace(link.from, link.to).second);
    });
}

} // namespace fuselens
