// How an outline follows an edit. The plan and the bands refer to items by number, so numbers must survive the edit.
// Each item has a key that does not depend on the revision: 4v for the producer of value v and 4v + 1 for v as a graph
// output; 4n + 2 for a fold that starts at node n, and 4n + 3 for a node n without outputs. `moveTo` releases the items
// of all affected nodes and adds the nodes of the new revision, and a new item takes the number of a released one with
// the same key. Items that are still released at the end are removed.
//
// For example, when MatMul and Add fuse into a Gemm, the Gemm produces the Add's value and so takes over its item.
#include "core/picture/outline/outline.h"

#include "core/base/sort_unique.h"

#include <algorithm>

namespace fuselens {
namespace {

/// How many of a node's latest inputs or links are searched for a duplicate.
constexpr std::size_t recent = 8;

/// The nodes and values that need a new card or new links. Each may exist in only one of the two revisions.
struct Affected {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;

    Affected(const Model& before, const Model& after, GraphId graph, const Changes& changes) {
        for (const ValueId id : changes.values)
            if (!before.has(id) || !after.has(id) || before.stampOf(id) != after.stampOf(id))
                values.push_back(id);
        for (const Model* model : {&before, &after}) {
            for (const NodeId id : changes.nodes)
                if (model->has(id)) {
                    nodes.push_back(model->ownerIn(graph, id));
                    values.append_range((*model)[id].outputs);
                }
        }
        std::erase(values, ValueId());
        sortUnique(values);
        for (const ValueId id : values)
            if (after.has(id)) {
                nodes.push_back(after.ownerIn(graph, after[id].producer));
                for (const Use use : after.usesOf(id))
                    nodes.push_back(after.ownerIn(graph, use.node));
                for (const NodeId owner : after.ownersReturning(id))
                    nodes.push_back(after.ownerIn(graph, owner));
            }
        std::erase(nodes, NodeId());
        sortUnique(nodes);
    }
};

/// Such a rename can change the families, which are formed by name.
bool renamesInputOrOutput(const Model& before, const Model& after, const Changes& changes) {
    return std::ranges::any_of(changes.values, [&](ValueId id) {
        return before.has(id) && after.has(id) && before[id].name != after[id].name &&
               (after[id].outputCount > 0 || after[id].kind == Value::Kind::Input);
    });
}

bool mayQuantize(const Model& model, const std::vector<NodeId>& nodes) {
    return std::ranges::any_of(
        nodes, [&](NodeId id) { return model.has(id) && QuantizedLayers::mayStartAt(model, model[id]); });
}

/// The values that the bodies read, at any depth, from any of the graphs around them.
std::vector<ValueId> outerValuesOf(const Model& model, std::vector<GraphId> bodies) {
    std::vector<ValueId> reads;
    std::set<GraphId> graphs;
    while (!bodies.empty()) {
        const GraphId body = bodies.back();
        bodies.pop_back();
        graphs.insert(body);
        reads.append_range(model[body].outputs);
        for (const NodeId id : model.nodesOfBody(body)) {
            reads.append_range(model[id].inputs);
            bodies.append_range(model[id].bodies());
        }
    }
    std::erase_if(reads, [&](ValueId value) { return !value || graphs.contains(model[value].graph); });
    sortUnique(reads);
    return reads;
}

} // namespace

std::vector<ValueId> readsOf(const Model& model, NodeId id) {
    std::vector<ValueId> reads = model[id].inputs;
    reads.append_range(outerValuesOf(model, model[id].bodies()));
    return reads;
}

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
        grouping_->layers().empty() && viewpoint.details.quantisers)
        wholeGraph_ = viewpoint.graph;

    if (!viewpoint.focus)
        for (const Family& family : familiesOf(model_, graph.inputs, viewpoint.folding))
            addInput(family);
    for (const NodeId id : grouping_->nodes()) {
        if (!isShown[id.index] || !isDrawn(id))
            continue;
        std::vector<ValueId> reads = model_[id].inputs;
        addReadsOfBodies(id, reads);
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

/// A node reads the outputs of its open bodies, and the values that its closed bodies capture.
void Outline::addReadsOfBodies(NodeId owner, std::vector<ValueId>& reads) {
    std::vector<GraphId> closed;
    for (const GraphId body : model_[owner].bodies())
        if (grouping_->of(body) != 0)
            reads.append_range(model_[body].outputs);
        else
            closed.push_back(body);
    reads.append_range(outerValuesOf(model_, closed));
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
    const int item = ensureProducer(family.values.front());
    for (const ValueId value : family.values)
        itemOfValue_.edit(value).item = item;
    if (!family.title.empty())
        families_[item] = std::make_shared<Family>(family);
}

void Outline::addNode(NodeId id, const std::vector<ValueId>& reads) {
    for (const ValueId value : reads)
        if (const ValueId source = sourceOf(value, id))
            ensureProducer(source);
    place(id);
    connect(id, reads);
}

void Outline::addOutput(const Family& family, const std::vector<ValueId>& sources) {
    for (const ValueId source : sources)
        ensureProducer(source);
    const int item = addItem({Item::Kind::Output, keyOf(family.values.front()) + 1, {}, family.values.front()});
    if (!family.title.empty())
        families_[item] = std::make_shared<Family>(family);
    for (const ValueId source : sources)
        link({ensureProducer(source), item, source.index});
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
    const auto reusable = released_.extract(item.key);
    const int number = reusable ? reusable.mapped() : diagram_.add(item.key);
    items_.edit({static_cast<std::uint32_t>(number)}) = item;
    return number;
}

int Outline::ensureProducer(ValueId value) {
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

/// A quantizer that several layers share lies in the fold of the first. The others get their wires from before it.
ValueId Outline::sourceOf(ValueId read, NodeId reader) const {
    const QuantizedLayers& layers = grouping_->layers();
    const auto isFolded = [this](NodeId id) { return grouping()[grouping_->of(id)].isFolded; };
    if (const NodeId producer = read && !layers.empty() ? model_[read].producer : NodeId();
        producer && layers.mainOf(producer) != layers.mainOf(reader) && (isFolded(producer) || isFolded(reader)))
        read = layers.unquantized(model_, read);
    return chips_.sourceOf(model_, read);
}

void Outline::connect(NodeId reader, std::span<const ValueId> reads) {
    for (std::size_t index = 0; index < reads.size(); ++index)
        if (const ValueId source = sourceOf(reads[index], reader);
            source && !std::ranges::contains(reads.first(index).last(std::min(index, recent)), reads[index]))
            link({ensureProducer(source), itemOf(reader), source.index});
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

std::optional<std::vector<int>> Outline::moveTo(const Model& next) {
    if (!wholeGraph_ || !next.has(wholeGraph_) || next.operators() != model_.operators())
        return {};
    const Changes changes = next.changesSince(model_);
    if (!changes.graphs.empty() || renamesInputOrOutput(model_, next, changes) ||
        std::ssize(changes.nodes) > 256 + diagram_.size() / 4)
        return {};
    const Affected affected(model_, next, wholeGraph_, changes);
    if (mayQuantize(next, affected.nodes))
        return {};

    // A node that only reads a changed value gets its own item back, so the links to its readers stay.
    std::vector<int> touched;
    for (const NodeId id : affected.nodes)
        touched.push_back(itemOf(id));
    for (const ValueId id : affected.values)
        if (itemOf(id) >= 0 && (*this)[itemOf(id)].kind == Item::Kind::Input)
            touched.push_back(itemOf(id));
    std::erase(touched, -1);
    std::vector<int> outputs;
    for (const int item : touched) {
        for (const layout::Link link : diagram_[item].outgoing)
            if ((*this)[link.to].kind == Item::Kind::Output)
                outputs.push_back(link.to);
        release(item);
    }
    sortUnique(outputs);
    touched.append_range(outputs);
    sortUnique(touched);
    touched.append_range(diagram_.unlink(touched));

    model_ = next;
    const auto isOwnInput = [this](ValueId id) {
        return model_.has(id) && model_[id].kind == Value::Kind::Input && model_[id].graph == wholeGraph_;
    };
    std::vector<NodeId> nodes = affected.nodes;
    std::erase_if(nodes,
                  [this](NodeId id) { return !model_.has(id) || model_[id].graph != wholeGraph_ || !isDrawn(id); });
    std::vector<int> readers = outputs;
    for (const ValueId id : affected.values)
        if (isOwnInput(id))
            ensureProducer(id);
    for (const NodeId id : nodes)
        place(id);
    for (const NodeId id : nodes) {
        readers.push_back(itemOf(id));
        connect(id, readsOf(model_, id));
    }
    for (const int output : outputs)
        reconnectOutput(output);
    for (const int reader : readers) {
        touched.push_back(reader);
        touched.append_range(diagram_[reader].incoming | std::views::transform(&layout::Link::from));
    }
    sortUnique(touched);

    // A value from an outer graph is shown only while something reads it.
    for (const int item : touched)
        if (const Item& entry = (*this)[item]; entry.kind == Item::Kind::Input && itemOf(entry.value) == item &&
                                               diagram_[item].outgoing.empty() && !isOwnInput(entry.value))
            release(item);
    for (const int item : std::exchange(released_, {}) | std::views::values)
        diagram_.remove(item);
    return touched;
}

void Outline::reconnectOutput(int item) {
    for (const ValueId id : familyOf(item) ? familyOf(item)->values : std::vector{(*this)[item].value})
        link({ensureProducer(id), item, id.index});
}

void Outline::release(int item) {
    if (familyOf(item))
        return;
    const Item& entry = (*this)[item];
    released_[entry.key] = item;
    if (entry.node)
        itemOfNode_.edit(entry.node) = {};
    for (const ValueId value : entry.node ? model_[entry.node].outputs : std::vector{entry.value})
        if (value)
            itemOfValue_.edit(value) = {};
}

} // namespace fuselens
