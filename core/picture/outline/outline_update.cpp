// The part of Outline that follows an edit.
#include "core/base/sort_unique.h"
#include "core/picture/outline/outline.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

/// What needs a new card or new links. Each may be in only one of the two revisions.
struct Redrawn {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;

    Redrawn(const Model& before, const Model& after, GraphId graph, const Changes& changes) {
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
                for (const NodeId owner : after.ownersGiving(id))
                    nodes.push_back(after.ownerIn(graph, owner));
            }
        std::erase(nodes, NodeId());
        sortUnique(nodes);
    }
};

/// Families go by the names of inputs and outputs.
bool renamesAnEnd(const Model& before, const Model& after, const Changes& changes) {
    return std::ranges::any_of(changes.values, [&](ValueId id) {
        return before.has(id) && after.has(id) && before[id].name != after[id].name &&
               (after[id].outputCount > 0 || after[id].kind == Value::Kind::Input);
    });
}

} // namespace

std::optional<std::vector<int>> Outline::moveTo(const Model& next) {
    if (!wholeGraph_ || !next.has(wholeGraph_) || next.operators() != model_.operators())
        return {};
    const Changes changes = next.changesSince(model_);
    if (!changes.graphs.empty() || renamesAnEnd(model_, next, changes) ||
        std::ssize(changes.nodes) > 256 + diagram_.size() / 4)
        return {};
    const Redrawn redrawn(model_, next, wholeGraph_, changes);

    // A node that only reads a changed value gets its own item back, so the links to its readers stay.
    std::vector<int> touched;
    for (const NodeId id : redrawn.nodes)
        touched.push_back(itemOf(id));
    for (const ValueId id : redrawn.values)
        if (itemOf(id) >= 0 && (*this)[itemOf(id)].kind == Item::Kind::Input)
            touched.push_back(itemOf(id));
    std::erase(touched, -1);
    std::vector<int> outputs;
    for (const int item : touched) {
        for (const layout::Link link : diagram_[item].outgoing)
            if ((*this)[link.to].kind == Item::Kind::Output)
                outputs.push_back(link.to);
        vacate(item);
    }
    sortUnique(outputs);
    touched.append_range(outputs);
    sortUnique(touched);
    touched.append_range(diagram_.unlink(touched));

    model_ = next;
    const auto isOwnInput = [this](ValueId id) {
        return model_.has(id) && model_[id].kind == Value::Kind::Input && model_[id].graph == wholeGraph_;
    };
    std::vector<NodeId> nodes = redrawn.nodes;
    std::erase_if(nodes,
                  [this](NodeId id) { return !model_.has(id) || model_[id].graph != wholeGraph_ || !isDrawn(id); });
    std::vector<int> readers = outputs;
    for (const ValueId id : redrawn.values)
        if (isOwnInput(id))
            giverOf(id);
    for (const NodeId id : nodes)
        place(id);
    for (const NodeId id : nodes) {
        std::vector<ValueId> reads = model_[id].inputs;
        reads.append_range(model_.capturesOf(id));
        connect(readers.emplace_back(itemOf(id)), reads);
    }
    for (const int output : outputs)
        reconnectOutput(output);
    for (const int reader : readers) {
        touched.push_back(reader);
        touched.append_range(diagram_[reader].incoming | std::views::transform(&layout::Link::from));
    }
    sortUnique(touched);

    // A value from outside is shown only while it is read.
    for (const int item : touched)
        if (const Item& entry = (*this)[item]; entry.kind == Item::Kind::Input && itemOf(entry.value) == item &&
                                               diagram_[item].outgoing.empty() && !isOwnInput(entry.value))
            vacate(item);
    for (const int item : std::exchange(vacant_, {}) | std::views::values)
        diagram_.remove(item);
    return touched;
}

void Outline::reconnectOutput(int item) {
    for (const ValueId id : familyOf(item) ? familyOf(item)->values : std::vector{(*this)[item].value})
        link({giverOf(id), item, id.index});
}

void Outline::vacate(int item) {
    if (familyOf(item))
        return;
    const Item& entry = (*this)[item];
    vacant_[entry.key] = item;
    if (entry.node)
        itemOfNode_.edit(entry.node) = {};
    for (const ValueId value : entry.node ? model_[entry.node].outputs : std::vector{entry.value})
        if (value)
            itemOfValue_.edit(value) = {};
}

} // namespace fuselens
