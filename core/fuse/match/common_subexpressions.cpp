#include "core/fuse/match/common_subexpressions.h"

#include "core/model/graph/description.h"
#include "core/model/graph/order.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

/// Runtimes want each quantised operator to have its own DequantizeLinear.
bool mayBeShared(const Model& model, const Node& node) {
    const bool isKnown = node.domain.empty() || node.domain == microsoftDomain;
    return isKnown && node.outputs.size() == 1 && !model.operatorOf(node).has(trait::random | trait::quantizes);
}

/// Writes what the value holds, or else how it is computed, to `key`. False if the value cannot have a duplicate.
bool describeValue(std::string& key, const Model& model, ValueId value) {
    using namespace description;
    const Node* node = model.has(value) ? model.producerOf(value) : nullptr;
    if (!node || !mayBeShared(model, *node) || model[value].facts.constant || model[value].facts.integers())
        return false;
    key.clear();
    append(key, node->graph);
    if (appendContents(key, model[value].facts))
        return true;
    key += '!';
    if (!appendOperation(key, *node))
        return false;
    // A computed input counts by its id, not its contents: it may depend on the duplicate, which would close a cycle.
    for (const ValueId input : node->inputs) {
        key += ',';
        if (!input || !model[input].isStoredConstant() || !appendContents(key, model[input].facts))
            append(key += '=', input);
    }
    return true;
}

/// The values whose description or position may have changed.
std::vector<ValueId> redescribedBy(const Model& model, const Changes& changes) {
    std::vector<ValueId> values = changes.values;
    for (const NodeId id : changes.nodes)
        if (model.has(id) && model[id].output(0))
            values.push_back(model[id].output(0));
    for (const ValueId id : changes.values)
        if (model.has(id) && model[id].stored)
            for (const Use use : model.usesOf(id))
                if (const ValueId result = model[use.node].output(0))
                    values.push_back(result);
    return values;
}

} // namespace

std::optional<CommonSubexpressions::Entry> CommonSubexpressions::entryOf(const Model& model, ValueId value) {
    if (!describeValue(description_, model, value))
        return {};
    return Entry{std::hash<std::string>()(description_), model.producerOf(value)->position, model[value].producer,
                 value};
}

bool CommonSubexpressions::index(const Model& model, ValueId value) {
    if (value.index >= entryByValue_.size())
        entryByValue_.resize(value.index + 1);
    auto& slot = entryByValue_[value.index];
    const std::optional<Entry> entry = entryOf(model, value);
    if (slot && **slot != entry)
        entries_.erase(*std::exchange(slot, {}));
    if (entry && !slot)
        slot = entries_.insert(*entry).first;
    return entry.has_value();
}

void CommonSubexpressions::indexAll(const Model& model) {
    std::vector<Entry> all;
    for (const ValueId id : model.values())
        if (const auto entry = entryOf(model, id))
            all.push_back(*entry);
    std::ranges::sort(all); // so that neighbours are near each other in memory too
    entries_.clear();
    entryByValue_.assign(model.valueIdLimit(), {});
    for (const Entry& entry : all)
        entryByValue_[entry.value.index] = entries_.insert(entries_.end(), entry);
}

ValueId CommonSubexpressions::of(const Model& model, ValueId value) {
    const std::scoped_lock lock(*mutex_);
    if (entryByValue_.empty())
        indexAll(model.loggingTo(nullptr));
    if (isModelUnchanged && !(entryByValue_[value.index] && followsEqualHash(*entryByValue_[value.index])))
        return {};
    if (!index(model, value))
        return {};
    const auto own = *entryByValue_[value.index];
    const std::string description = description_;
    while (followsEqualHash(own)) {
        const Entry first = *entries_.lower_bound({own->hash, 0, NodeId{0}, ValueId{0}});
        if (!index(model, first.value) || **entryByValue_[first.value.index] != first)
            continue;
        // Nodes may share a position, and a value may be computed from one with equal contents.
        const bool closesCycle = first.position == own->position && isComputedFrom(model, first.value, own->node);
        return description_ == description && !closesCycle ? first.value : ValueId();
    }
    return {};
}

void CommonSubexpressions::moveTo(const Model& model) {
    if (!model_)
        indexAll(model);
    else
        for (const ValueId id : redescribedBy(model, model.changesSince(*model_)))
            index(model, id);
    model_ = model;
}

std::vector<ValueId> CommonSubexpressions::affectedBy(const Changes& changes) const {
    // A value whose duplicate has changed is covered by what it has read. That leaves the values with a new one.
    std::vector<ValueId> values;
    std::set<std::size_t> seen;
    for (const ValueId id : redescribedBy(model_.value(), changes)) {
        if (id.index >= entryByValue_.size() || !entryByValue_[id.index])
            continue;
        const auto own = *entryByValue_[id.index];
        if (!followsEqualHash(own) && seen.insert(own->hash).second)
            for (auto duplicate = own; duplicate != entries_.end() && duplicate->hash == own->hash; ++duplicate)
                values.push_back(duplicate->value);
    }
    return values;
}

} // namespace fuselens
