#include "core/inspect/outline.h"

#include <algorithm>
#include <set>
#include <span>

namespace fuselens {

std::vector<bool> Focus::members(const Model& model) const {
    constexpr int neighbourhood = 3;
    const Order order(model);
    std::vector<bool> isMember(model.nodeIdLimit());
    const auto spread = [&](bool isUpstream, int steps) {
        std::vector<bool> seen(model.nodeIdLimit());
        std::vector<NodeId> found;
        const auto add = [&](NodeId id) {
            if (model.has(id) && !seen[id.index]) {
                seen[id.index] = isMember[id.index] = true;
                found.push_back(id);
            }
        };
        for (const NodeId id : nodes)
            if (id.index < model.nodeIdLimit())
                add(model.has(id) || !model[id].output(0) ? id : model[model[id].output(0)].producer);
        for (std::size_t next = 0; steps-- > 0 && next < found.size();)
            for (const std::size_t end = found.size(); next < end; ++next) {
                const NodeId id = found[next];
                for (const auto* values :
                     {isUpstream ? &model[id].inputs : &model[id].outputs, &order.captures(isUpstream ? id : NodeId())})
                    for (const ValueId value : *values | std::views::filter(&ValueId::operator bool))
                        if (isUpstream)
                            add(model[value].producer);
                        else
                            for (const Use use : model[value].uses)
                                add(model.ownerIn(model[id].graph, use.node));
            }
    };
    const int steps = reach == Reach::Neighbours ? neighbourhood : INT32_MAX;
    spread(true, reach == Reach::Downstream || reach == Reach::Selection ? 0 : steps);
    spread(false, reach == Reach::Upstream || reach == Reach::Selection ? 0 : steps);
    return isMember;
}

Outline::Outline(const Model& model)
    : itemOfNode(model.nodeIdLimit(), -1), itemOfValue(model.valueIdLimit(), -1), model_(&model) {}

Outline::Outline(const Model& model, const Viewpoint& viewpoint) : Outline(model) {
    const Order order(model);
    const Graph& graph = model[viewpoint.graph];
    const std::vector<NodeId>& nodes = order.nodesOf(viewpoint.graph);
    const std::vector<bool> isShown =
        viewpoint.focus ? viewpoint.focus->members(model) : std::vector(model.nodeIdLimit(), true);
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
