#include "core/inspect/outline.h"

#include <algorithm>

namespace fuselens {

Outline::Outline(Model shown, const Viewpoint& viewpoint) : model_(std::move(shown)) {
    const Model& model = model_;
    const Order order(model);
    const Graph& graph = model[viewpoint.graph];
    const std::vector<NodeId>& nodes = order.nodesOf(viewpoint.graph);
    const std::vector<bool> isShown =
        viewpoint.focus ? viewpoint.focus->members(model, order) : std::vector(model.nodeIdLimit(), true);
    std::vector<int> folds;
    if (viewpoint.folding.isActive()) {
        modules_ = std::make_shared<Modules>(model, nodes);
        folds = viewpoint.folding.foldsOf(*modules_);
    } else if (!viewpoint.focus) {
        wholeGraph_ = viewpoint.graph;
    }

    if (!viewpoint.focus)
        for (const ValueId input : graph.inputs)
            giverOf(input);
    for (const NodeId id : nodes) {
        if (!isShown[id.index] || !isDrawn(id))
            continue;
        const int fold = modules_ ? folds[modules_->of(id)] : 0;
        std::vector<ValueId> reads = model[id].inputs;
        reads.append_range(order.captures(id));
        addNode(id, reads, fold);
    }

    const auto leavesFocus = [&](Use use) { return !isShown[model.ownerIn(viewpoint.graph, use.node).index]; };
    if (viewpoint.focus)
        for (const NodeId id : nodes)
            for (const ValueId value : model[id].outputs)
                if (value && itemOf(id) >= 0 && model[value].outputCount == 0 &&
                    std::ranges::any_of(model.usesOf(value), leavesFocus))
                    addOutput(value);
    for (const ValueId output : graph.outputs)
        if (!viewpoint.focus || itemOf(output) >= 0)
            addOutput(output);
}

void Outline::addNode(NodeId id, const std::vector<ValueId>& reads, int fold) {
    for (const ValueId value : reads)
        if (value && !model_[value].isStoredConstant())
            giverOf(value);
    place(id, fold);
    connect(itemOf(id), reads);
}

void Outline::addOutput(ValueId value) {
    const int giver = giverOf(value);
    link({giver, addItem({Item::Kind::Output, keyOf(value) + 1, {}, value}), value.index});
}

std::vector<NodeId> Outline::nodesOf(int item) const {
    if (const int module = (*this)[item].module; module != 0)
        return folds_.at(module).nodes;
    return (*this)[item].node ? std::vector{(*this)[item].node} : std::vector<NodeId>();
}

int Outline::addItem(const Item& item) {
    const auto vacancy = vacant_.extract(item.key);
    const int number = vacancy ? vacancy.mapped() : diagram_.add(item.key);
    items_.edit({static_cast<std::uint32_t>(number)}) = item;
    return number;
}

int Outline::giverOf(ValueId value) {
    if (itemOf(value) < 0)
        itemOfValue_.edit(value).item = addItem({Item::Kind::Input, keyOf(value), {}, value});
    return itemOf(value);
}

bool Outline::isDrawn(NodeId id) const {
    const ValueId result = model_[id].output(0);
    return !result || !model_[result].stored;
}

void Outline::place(NodeId id, int fold) {
    const auto& outputs = model_[id].outputs;
    int item = itemOf(id);
    if (fold != 0) {
        Fold& folded = folds_[fold];
        if (folded.nodes.empty())
            folded.item = addItem({Item::Kind::Fold, 4 * id.index + 2, id, {}, fold});
        folded.nodes.push_back(id);
        item = folded.item;
    } else if (item < 0) {
        const auto first = std::ranges::find_if(outputs, &ValueId::operator bool);
        const ValueId value = first == outputs.end() ? ValueId() : *first;
        item = addItem({Item::Kind::Node, value ? keyOf(value) : 4 * id.index + 3, id, value});
    }
    itemOfNode_.edit(id).item = item;
    for (const ValueId output : outputs)
        if (output)
            itemOfValue_.edit(output).item = item;
}

void Outline::connect(int reader, std::span<const ValueId> reads) {
    constexpr std::size_t recent = 8;
    for (std::size_t index = 0; index < reads.size(); ++index)
        if (const ValueId value = reads[index];
            value && !model_[value].isStoredConstant() &&
            !std::ranges::contains(reads.first(index).last(std::min(index, recent)), value))
            link({giverOf(value), reader, value.index});
}

/// One link between two cards is enough where either is a fold.
void Outline::link(layout::Link link) {
    const bool hasFold = modules_ && ((*this)[link.from].module != 0 || (*this)[link.to].module != 0);
    if (!hasFold || (link.from != link.to && linksOfFolds_.emplace(link.from, link.to).second))
        diagram_.link(link);
}

} // namespace fuselens
