// The part of Transaction that applies a patch.
#include "core/model/transaction/branches.h"
#include "core/model/transaction/positions.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens {
namespace {

/// The module path of a name such as "/layer.0/output/Add_1", so that a fused node stays in its module.
std::string moduleOf(const std::string& name) {
    return name.substr(0, name.rfind('/') + 1);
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
        for (const NodeId owner : model.ownersGiving(value))
            placeBefore(model, value, owner);
    }
}

} // namespace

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
    const auto& outputs = draft_[old.producer].outputs;
    const auto index = std::ranges::find(outputs, id) - outputs.begin();
    draft_.setOutput(
        old.producer, index,
        draft_.add(Value{.name = old.name + "_unused", .graph = old.graph, .facts = old.facts, .added = true}));
}

void Transaction::forward(ValueId from, ValueId to, PatchEffect& effect) {
    if (draft_[from].outputCount == 0) {
        moveReaders(draft_, from, to, effect);
        return;
    }
    const NodeId producer = draft_[to].producer;
    const auto& outputs = draft_[producer].outputs;
    draft_.setOutput(producer, std::ranges::find(outputs, to) - outputs.begin(), from);
    moveReaders(draft_, to, from, effect);
    draft_.edit(to).removed = true;
    effect.redefined.push_back(from);
}

void Transaction::inlineBranch(const Patch& patch, PatchEffect& effect) {
    const Node site = draft_[patch.site];
    const std::vector<ValueId> outputs = draft_[patch.inlined].outputs;
    std::vector<bool> yields;
    for (const ValueId id : outputs)
        yields.push_back(canYield(draft_, patch.inlined, id));
    for (const NodeId id : moveOutOf(draft_, patch.inlined, effect.removed)) {
        for (const ValueId read : draft_.capturesOf(id))
            placeBefore(draft_, read, id);
        for (const ValueId read : std::vector(draft_[id].inputs))
            placeBefore(draft_, read, id);
    }
    for (const auto [result, given, isFree] : std::views::zip(site.outputs, outputs, yields)) {
        if (!result || !draft_.isRead(result))
            continue;
        if (draft_[result].outputCount == 0 || isFree)
            forward(result, given, effect);
        else
            effect.added.push_back(draft_.add(Node{.op = "Identity",
                                                   .inputs = {given},
                                                   .outputs = {result},
                                                   .graph = site.graph,
                                                   .opset = site.opset,
                                                   .position = site.position}));
    }
    hasInlined_ = isAllStale_ = true; // more is known of what follows an If
}

PatchEffect Transaction::apply(const Patch& patch) {
    PatchEffect effect{.removed = nodesRemovedBy(draft_, patch)};
    const Node site = draft_[patch.site];
    const std::string stem = site.output(0) ? draft_[site.output(0)].name : site.name;

    std::vector<ValueId> ids;
    for (const Patch::NewValue& value : patch.values) {
        if (value.redefines && !std::ranges::contains(effect.removed, draft_[value.redefines].producer))
            detach(value.redefines);
        Value made{
            .name = stem + "_" + std::to_string(ids.size()), .graph = site.graph, .facts = value.facts, .added = true};
        made.madeFor =
            site.output(0) && draft_[site.output(0)].madeFor ? draft_[site.output(0)].madeFor : site.output(0);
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
    for (const Patch::NewNode& added : patch.nodes) {
        Node node = added.node;
        if (node.name.empty())
            node.name = node.op == site.op ? site.name : moduleOf(site.name) + node.op;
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
