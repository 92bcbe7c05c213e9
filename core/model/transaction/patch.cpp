#include "core/model/transaction/patch.h"

#include "core/model/graph/order.h"
#include "core/model/proto/source_protos.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

namespace fuselens {
namespace {

/// Finds the nodes that a patch makes dead, by counting uses as they would be after it. The model is not changed.
class DeadCode {
public:
    DeadCode(const Model& model, const Patch& patch) : model_(model), inlined_(patch.inlined) {
        for (const Patch::NewNode& added : patch.nodes)
            for (const Patch::Operand& input : added.inputs)
                addUse(input);
        for (const Patch::Move& move : patch.moves) {
            addUse(move.to);
            dropUse(model[move.use.node].inputs[move.use.input]);
        }
        for (const Patch::NewValue& value : patch.values)
            if (value.redefines) {
                redefined_.insert(value.redefines);
                candidates_.push_back(model[value.redefines].producer);
            }
        if (patch.forward) {
            addUse(patch.forward->to);
            redefined_.insert(patch.forward->from);
        }
        if (inlined_)
            for (const auto [result, given] : std::views::zip(model[patch.site].outputs, model[inlined_].outputs)) {
                addUse(result && model.isRead(result) ? given : ValueId());
                redefined_.insert(result);
            }
        candidates_.push_back(patch.site);
        while (!candidates_.empty()) {
            const NodeId id = candidates_.back();
            candidates_.pop_back();
            if (std::ranges::none_of(model[id].outputs, [this](ValueId output) { return needsOldProducer(output); }))
                remove(id);
        }
    }

    std::vector<NodeId> nodes;

private:
    void addUse(const Patch::Operand& operand) {
        if (const auto* value = std::get_if<ValueId>(&operand); value && *value)
            ++extraUses_[*value];
    }

    void dropUse(ValueId value) {
        if (!value)
            return;
        --extraUses_[value];
        if (model_[value].producer)
            candidates_.push_back(model_[value].producer);
    }

    bool needsOldProducer(ValueId id) {
        return id && !redefined_.contains(id) && model_.hasMoreUsesThan(id, -extraUses_[id] - model_[id].outputCount);
    }

    void remove(NodeId id) {
        if (model_[id].removed || !gone_.insert(id).second)
            return;
        nodes.push_back(id);
        for (const ValueId input : model_[id].inputs)
            dropUse(input);
        for (const GraphId body : model_[id].bodies()) {
            for (const ValueId output : model_[body].outputs)
                dropUse(output);
            if (body != inlined_)
                for (const NodeId inner : model_.nodesOfBody(body))
                    remove(inner);
        }
    }

    const Model& model_;
    GraphId inlined_;
    // Most patches are small, and there are many.
    std::array<std::byte, 4096> buffer_;
    std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size()};
    std::pmr::unordered_map<ValueId, std::int64_t> extraUses_{&memory_};
    std::pmr::unordered_set<ValueId> redefined_{&memory_};
    std::pmr::unordered_set<NodeId> gone_{&memory_};
    std::pmr::vector<NodeId> candidates_{&memory_};
};

/// The node that each new one stands for: the removed node whose name it has, or else the site.
std::vector<NodeId> predecessorsIn(const Model& model, const Patch& patch, const std::vector<NodeId>& removed) {
    std::unordered_map<std::string_view, NodeId> byName;
    if (std::ranges::any_of(patch.nodes, [](const Patch::NewNode& added) { return !added.node.name.empty(); }))
        for (const NodeId id : removed)
            if (!model[id].name.empty())
                byName.emplace(model[id].name, id);
    std::vector<NodeId> predecessors;
    for (const Patch::NewNode& added : patch.nodes)
        predecessors.push_back(byName.contains(added.node.name) ? byName[added.node.name] : patch.site);
    return predecessors;
}

void moveReaders(Draft& model, ValueId from, ValueId to, PatchEffect& effect) {
    while (!model.usesOf(from).empty()) {
        const Use use = model.usesOf(from).back();
        model.setInput(use, to);
        effect.rewired.push_back(use.node);
    }
}

void restoreOrder(Draft& model, const PatchEffect& effect) {
    for (const auto* nodes : {&effect.added, &effect.rewired})
        for (const NodeId id : *nodes)
            if (model.has(id))
                for (const ValueId input : std::vector(model[id].inputs))
                    placeBefore(model, input, id);
    for (const ValueId value : effect.redefined) {
        for (const Use use : model.usesOf(value))
            placeBefore(model, value, use.node);
        for (const NodeId owner : model.ownersReturning(value))
            placeBefore(model, value, owner);
    }
}

} // namespace

bool canForward(const Model& model, ValueId from, ValueId to) {
    const auto isOtherResult = [&](ValueId id) { return id && id != from && model.isRead(id); };
    const Value& other = model[to];
    return std::ranges::none_of(model.producerOf(from)->outputs, isOtherResult) &&
           (model[from].outputCount == 0 ||
            (other.producer && !other.stored && other.outputCount == 0 && other.graph == model[from].graph));
}

std::vector<NodeId> nodesRemovedBy(const Model& model, const Patch& patch) {
    return DeadCode(model, patch).nodes;
}

void Transaction::dropIfUnread(ValueId id) {
    if (id && draft_[id].kind == Value::Kind::Initializer && draft_[id].stored && !draft_.isRead(id))
        draft_.edit(id).removed = true;
}

void Transaction::removeNode(NodeId id) {
    draft_.remove(id);
    const Node& node = draft_[id];
    for (const ValueId output : node.outputs)
        if (output && draft_[output].producer == id)
            draft_.edit(output).removed = true;
    for (const GraphId body : node.bodies())
        for (const ValueId output : draft_[body].outputs) {
            --draft_.edit(output).outputCount;
            dropIfUnread(output);
        }
    for (const ValueId input : node.inputs)
        dropIfUnread(input);
}

/// A producer that stays for its other outputs needs a new value in place of the one that it loses.
void Transaction::detach(ValueId id) {
    const Value old = draft_[id];
    const Value unused{.name = old.name + "_unused", .graph = old.graph, .facts = old.facts, .added = true};
    draft_.replaceOutput(old.producer, id, draft_.add(unused));
}

void Transaction::forward(ValueId from, ValueId to, PatchEffect& effect) {
    if (draft_[from].outputCount == 0) {
        moveReaders(draft_, from, to, effect);
        return;
    }
    draft_.replaceOutput(draft_[to].producer, to, from);
    moveReaders(draft_, to, from, effect);
    draft_.edit(to).removed = true;
    effect.redefined.push_back(from);
}

PatchEffect Transaction::apply(const Patch& patch) {
    PatchEffect effect{.removed = nodesRemovedBy(draft_, patch)};
    const Node site = draft_[patch.site];
    const std::string stem = site.output(0) ? draft_[site.output(0)].name : site.name;
    const ValueId madeFor =
        site.output(0) && draft_[site.output(0)].madeFor ? draft_[site.output(0)].madeFor : site.output(0);

    std::vector<ValueId> ids;
    for (const Patch::NewValue& value : patch.values) {
        if (value.redefines && !std::ranges::contains(effect.removed, draft_[value.redefines].producer))
            detach(value.redefines);
        Value made{
            .name = stem + "_" + std::to_string(ids.size()), .graph = site.graph, .facts = value.facts, .added = true};
        made.madeFor = madeFor;
        if (value.isConstant) {
            made.kind = Value::Kind::Initializer;
            made.graph = draft_.rootOf(site.graph); // bodies may not have initializers in every IR version
            made.stored = value.facts.constant;
        }
        ids.push_back(value.redefines ? value.redefines : draft_.add(made));
    }
    const auto idOf = [&](const Patch::Operand& operand) {
        const auto* made = std::get_if<Patch::New>(&operand);
        return made ? ids[made->index] : std::get<ValueId>(operand);
    };

    const auto origin = patch.fusion.empty() ? nullptr : std::make_shared<Origin>(patch.fusion, effect.removed);
    for (const auto [added, predecessor] :
         std::views::zip(patch.nodes, predecessorsIn(draft_, patch, effect.removed))) {
        Node node = added.node;
        inheritMetadata(node, draft_[predecessor]);
        if (node.name.empty())
            node.name = node.op == site.op ? site.name : modulePrefixOf(site.name) + node.op;
        node.graph = site.graph;
        node.position = site.position;
        node.origin = origin;
        node.inputs.append_range(added.inputs | std::views::transform(idOf));
        node.outputs.append_range(added.outputs | std::views::transform(idOf));
        effect.added.push_back(draft_.add(std::move(node)));
    }
    for (const Patch::Move& move : patch.moves) {
        const ValueId old = draft_[move.use.node].inputs[move.use.input];
        draft_.setInput(move.use, idOf(move.to));
        dropIfUnread(old);
        placeBefore(draft_, idOf(move.to), move.use.node);
    }
    if (patch.forward)
        forward(patch.forward->from, idOf(patch.forward->to), effect);
    if (patch.inlined)
        inlineBranch(patch, effect);
    for (const NodeId id : effect.removed)
        removeNode(id);
    for (const NodeId id : effect.added)
        for (const ValueId output : draft_[id].outputs)
            if (output)
                effect.redefined.push_back(output);
    restoreOrder(draft_, effect);
    return effect;
}

} // namespace fuselens
