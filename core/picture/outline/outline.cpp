#include "core/picture/outline/outline.h"

#include <algorithm>

namespace fuselens {
namespace {

/// How many earlier inputs or links of a node are searched for a repetition.
constexpr std::size_t recent = 8;

} // namespace

Outline::Outline(Model shown, Viewpoint viewpoint, Chips chips, Grouping grouping)
    : model_(std::move(shown)), viewpoint_(std::move(viewpoint)), chips_(std::move(chips)),
      grouping_(std::make_shared<Grouping>(std::move(grouping))) {}

Outline::Outline(Model shown, const Viewpoint& viewpoint) : model_(std::move(shown)), viewpoint_(viewpoint) {
    const Order order(model_);
    const Graph& graph = model_[viewpoint.graph];
    const std::vector<bool> isShown =
        viewpoint.focus ? viewpoint.focus->members(model_, order) : std::vector(model_.nodeIdLimit(), true);
    chips_ = Chips(model_, viewpoint.details, viewpoint.openChips);
    grouping_ = std::make_shared<Grouping>(model_, order, viewpoint, chips_);
    if (!viewpoint.focus && !viewpoint.folding.foldsModules() && !grouping_->hasGroups() &&
        viewpoint.details.quantisers)
        wholeGraph_ = viewpoint.graph;

    if (!viewpoint.focus)
        for (const Family& family : familiesOf(model_, graph.inputs, viewpoint.folding))
            addInput(family);
    for (const NodeId id : grouping_->nodes()) {
        if (!isShown[id.index] || !isDrawn(id))
            continue;
        std::vector<ValueId> reads = model_[id].inputs;
        if (viewpoint.openBodies.empty())
            reads.append_range(order.captures(id));
        else
            addBodyEnds(id, reads);
        addNode(id, reads);
    }
    for (const auto [group, item] : itemOfFold_)
        for (const NodeId id : grouping()[group].nodes)
            itemOfNode_.edit(id).item = isShown[id.index] ? item : -1;
    if (viewpoint.focus)
        addOutputsOfFocus(isShown);
    else
        for (const Family& family : familiesOf(model_, graph.outputs, viewpoint.folding))
            addOutput(family, family.values);
}

/// A node reads what its open bodies give, and what its closed ones capture.
void Outline::addBodyEnds(NodeId owner, std::vector<ValueId>& reads) {
    const std::vector<GraphId> bodies = model_[owner].bodies();
    for (const GraphId body : bodies)
        if (grouping_->of(body) != 0)
            reads.append_range(model_[body].outputs);
    if (std::ranges::any_of(bodies, [this](GraphId body) { return grouping_->of(body) == 0; }))
        reads.append_range(model_.capturesOf(owner));
}

void Outline::addOutputsOfFocus(const std::vector<bool>& isShown) {
    const auto leavesFocus = [&](Use use) { return !isShown[model_.ownerIn(viewpoint_.graph, use.node).index]; };
    for (const NodeId id : grouping_->nodes())
        for (const ValueId value : model_[id].outputs)
            if (value && itemOf(id) >= 0 &&
                (model_[value].outputCount > 0 || std::ranges::any_of(model_.usesOf(value), leavesFocus)))
                addOutput({.values = {value}}, {value});
}

void Outline::addInput(const Family& family) {
    const int item = giverOf(family.values.front());
    for (const ValueId value : family.values)
        itemOfValue_.edit(value).item = item;
    if (!family.title.empty())
        families_[item] = std::make_shared<Family>(family);
}

void Outline::addNode(NodeId id, const std::vector<ValueId>& reads) {
    for (const ValueId value : reads)
        if (const ValueId source = chips_.sourceOf(model_, value))
            giverOf(source);
    place(id);
    connect(itemOf(id), reads);
}

void Outline::addOutput(const Family& family, const std::vector<ValueId>& sources) {
    for (const ValueId source : sources)
        giverOf(source);
    const int item = addItem({Item::Kind::Output, keyOf(family.values.front()) + 1, {}, family.values.front()});
    if (!family.title.empty())
        families_[item] = std::make_shared<Family>(family);
    for (const ValueId source : sources)
        link({giverOf(source), item, source.index});
}

std::vector<NodeId> Outline::nodesOf(int item) const {
    const Item& entry = (*this)[item];
    if (entry.kind == Item::Kind::Fold)
        return grouping()[entry.group].nodes;
    return entry.node ? std::vector{entry.node} : std::vector<NodeId>();
}

int Outline::frameOf(int item) const {
    const Item& entry = (*this)[item];
    return entry.kind == Item::Kind::Fold ? grouping()[entry.group].parent : entry.group;
}

const Family* Outline::familyOf(int item) const {
    const auto found = families_.find(item);
    return found == families_.end() ? nullptr : found->second.get();
}

std::optional<Handle> Outline::handleOf(int item) const {
    if ((*this)[item].kind == Item::Kind::Fold)
        return grouping()[(*this)[item].group].handle();
    const Family* family = familyOf(item);
    return family && !family->key.empty() ? std::optional(Handle{.group = family->key}) : std::nullopt;
}

int Outline::addItem(const Item& item) {
    const auto vacancy = vacant_.extract(item.key);
    const int number = vacancy ? vacancy.mapped() : diagram_.add(item.key);
    items_.edit({static_cast<std::uint32_t>(number)}) = item;
    return number;
}

int Outline::giverOf(ValueId value) {
    if (itemOf(value) < 0)
        itemOfValue_.edit(value).item =
            addItem({Item::Kind::Input, keyOf(value), {}, value, grouping_->of(model_[value].graph)});
    return itemOf(value);
}

bool Outline::isDrawn(NodeId id) const {
    const ValueId result = model_[id].output(0);
    return !result || (!model_[result].stored && !chips_.hides(model_, result));
}

void Outline::place(NodeId id) {
    const auto& outputs = model_[id].outputs;
    const int group = grouping_->of(id);
    int item = itemOf(id);
    if (grouping()[group].isFolded) {
        if (!itemOfFold_.contains(group))
            itemOfFold_[group] = addItem({Item::Kind::Fold, 4 * id.index + 2, id, {}, group});
        item = itemOfFold_[group];
    } else if (item < 0) {
        const auto first = std::ranges::find_if(outputs, &ValueId::operator bool);
        const ValueId value = first == outputs.end() ? ValueId() : *first;
        item = addItem({Item::Kind::Node, value ? keyOf(value) : 4 * id.index + 3, id, value, group});
    }
    itemOfNode_.edit(id).item = item;
    for (const ValueId output : outputs)
        if (output)
            itemOfValue_.edit(output).item = item;
}

void Outline::connect(int reader, std::span<const ValueId> reads) {
    for (std::size_t index = 0; index < reads.size(); ++index)
        if (const ValueId source = chips_.sourceOf(model_, reads[index]);
            source && !std::ranges::contains(reads.first(index).last(std::min(index, recent)), reads[index]))
            link({giverOf(source), reader, source.index});
}

/// One link between two cards is enough where either is a fold, and two where either is a family.
void Outline::link(layout::Link link) {
    const auto isFold = [this](int item) { return (*this)[item].kind == Item::Kind::Fold; };
    if (!itemOfFold_.empty() && (isFold(link.from) || isFold(link.to)) &&
        (link.from == link.to || !linksOfFolds_.emplace(link.from, link.to).second))
        return;
    if (!families_.empty() && (familyOf(link.from) || familyOf(link.to)) &&
        std::ranges::count(diagram_[link.to].incoming | std::views::reverse | std::views::take(recent), link.from,
                           &layout::Link::from) >= 2)
        return;
    diagram_.link(link);
}

} // namespace fuselens
