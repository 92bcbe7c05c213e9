#include "core/graph/patch.h"

#include "core/graph/branches.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace fuselens {
namespace {

/// Counts readers as they would be after a patch, and follows what falls unread.
class Garbage {
public:
    Garbage(const Model& model, const Patch& patch) : model_(model), inlined_(patch.inlined) {
        for (const Patch::NewNode& added : patch.nodes)
            for (const Patch::Operand& input : added.inputs)
                gain(input);
        for (const Patch::Move& move : patch.moves) {
            gain(move.to);
            lose(model[move.use.node].inputs[move.use.input]);
        }
        for (const Patch::NewValue& value : patch.values)
            if (value.redefines) {
                redefined_.insert(value.redefines);
                candidates_.push_back(model[value.redefines].producer);
            }
        if (patch.forward) {
            gain(patch.forward->to);
            redefined_.insert(patch.forward->from);
        }
        if (inlined_)
            for (const auto [result, given] : std::views::zip(model[patch.site].outputs, model[inlined_].outputs)) {
                gain(result && model[result].isRead() ? given : ValueId());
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
    void gain(const Patch::Operand& operand) {
        if (const auto* value = std::get_if<ValueId>(&operand); value && *value)
            ++gained_[*value];
    }

    void lose(ValueId value) {
        if (!value)
            return;
        --gained_[value];
        if (model_[value].producer)
            candidates_.push_back(model_[value].producer);
    }

    bool needsOldProducer(ValueId id) {
        return id && !redefined_.contains(id) && std::ssize(model_[id].uses) + model_[id].outputCount + gained_[id] > 0;
    }

    void remove(NodeId id) {
        if (model_[id].removed || !gone_.insert(id).second)
            return;
        nodes.push_back(id);
        for (const ValueId input : model_[id].inputs)
            lose(input);
        for (const GraphId body : model_[id].bodies()) {
            for (const ValueId output : model_[body].outputs)
                lose(output);
            if (body != inlined_)
                for (const NodeId inner : model_.nodesOfBody(body))
                    remove(inner);
        }
    }

    const Model& model_;
    GraphId inlined_;
    std::unordered_map<ValueId, std::int64_t> gained_;
    std::unordered_set<ValueId> redefined_;
    std::unordered_set<NodeId> gone_;
    std::vector<NodeId> candidates_;
};

/// The module path of a name such as "/layer.0/output/Add_1", so that a fused node stays in its module.
std::string moduleOf(const std::string& name) {
    return name.substr(0, name.rfind('/') + 1);
}

void dropIfUnread(Model& model, ValueId id) {
    if (id && model[id].kind == Value::Kind::Initializer && model[id].stored && model[id].uses.empty() &&
        model[id].outputCount == 0)
        model.edit(id).removed = true;
}

void removeNode(Model& model, NodeId id) {
    model.remove(id);
    const Node& node = model[id];
    for (const ValueId output : node.outputs)
        if (output && model[output].producer == id)
            model.edit(output).removed = true;
    for (const GraphId body : node.bodies())
        for (const ValueId output : model[body].outputs) {
            --model.edit(output).outputCount;
            dropIfUnread(model, output);
        }
    for (const ValueId input : node.inputs)
        dropIfUnread(model, input);
}

/// A producer that stays for its other outputs needs a new value in place of the one that it loses.
void detach(Model& model, ValueId id) {
    const Value old = model[id];
    const auto& outputs = model[old.producer].outputs;
    const auto index = std::ranges::find(outputs, id) - outputs.begin();
    model.setOutput(
        old.producer, index,
        model.add(Value{.name = old.name + "_unused", .graph = old.graph, .facts = old.facts, .added = true}));
}

void moveReaders(Model& model, ValueId from, ValueId to, Change& change) {
    while (!model[from].uses.empty()) {
        const Use use = model[from].uses.back();
        model.setInput(use, to);
        change.rewired.push_back(use.node);
    }
}

void forward(Model& model, ValueId from, ValueId to, Change& change) {
    if (model[from].outputCount == 0) {
        moveReaders(model, from, to, change);
        return;
    }
    const NodeId producer = model[to].producer;
    model.setOutput(producer, std::ranges::find(model[producer].outputs, to) - model[producer].outputs.begin(), from);
    moveReaders(model, to, from, change);
    model.edit(to).removed = true;
}

void inlineBranch(Model& model, const Patch& patch, Change& change) {
    const Node site = model[patch.site];
    const std::vector<ValueId> outputs = model[patch.inlined].outputs;
    const auto yields = outputs |
                        std::views::transform([&](ValueId id) { return canYield(model, patch.inlined, id); }) |
                        std::ranges::to<std::vector>();
    moveOutOf(model, patch.inlined, change.removed);
    for (const auto [result, given, isFree] : std::views::zip(site.outputs, outputs, yields)) {
        if (!result || !model[result].isRead())
            continue;
        if (model[result].outputCount == 0 || isFree)
            forward(model, result, given, change);
        else
            change.added.push_back(model.add(Node{.op = "Identity",
                                                  .inputs = {given},
                                                  .outputs = {result},
                                                  .graph = site.graph,
                                                  .opset = site.opset,
                                                  .position = site.position}));
    }
}

} // namespace

bool canForward(const Model& model, ValueId from, ValueId to) {
    const auto isOtherResult = [&](ValueId id) { return id && id != from && model[id].isRead(); };
    const Value& other = model[to];
    return std::ranges::none_of(model.producerOf(from)->outputs, isOtherResult) &&
           (model[from].outputCount == 0 ||
            (other.producer && !other.stored && other.outputCount == 0 && other.graph == model[from].graph));
}

std::vector<NodeId> nodesRemovedBy(const Model& model, const Patch& patch) {
    return Garbage(model, patch).nodes;
}

Change applyPatch(Model& model, const Patch& patch) {
    Change change{.removed = nodesRemovedBy(model, patch)};
    const Node site = model[patch.site];
    const std::string stem = site.output(0) ? model[site.output(0)].name : site.name;

    std::vector<ValueId> ids;
    for (const Patch::NewValue& value : patch.values) {
        if (value.redefines && !std::ranges::contains(change.removed, model[value.redefines].producer))
            detach(model, value.redefines);
        Value made{
            .name = stem + "_" + std::to_string(ids.size()), .graph = site.graph, .facts = value.facts, .added = true};
        if (value.isConstant) {
            made.kind = Value::Kind::Initializer;
            made.graph = model.rootOf(site.graph); // bodies may not have initializers in every IR version
            made.stored = value.facts.constant;
        }
        ids.push_back(value.redefines ? value.redefines : model.add(made));
    }
    const auto idOf = [&](const Patch::Operand& operand) {
        const auto* made = std::get_if<Patch::New>(&operand);
        return made ? ids[made->index] : std::get<ValueId>(operand);
    };

    const auto origin = std::make_shared<Origin>(patch.fusion, change.removed);
    for (const Patch::NewNode& added : patch.nodes) {
        Node node = added.node;
        node.name = node.op == site.op ? site.name : moduleOf(site.name) + node.op;
        node.graph = site.graph;
        node.position = site.position;
        node.origin = origin;
        node.inputs.append_range(added.inputs | std::views::transform(idOf));
        node.outputs.append_range(added.outputs | std::views::transform(idOf));
        change.added.push_back(model.add(std::move(node)));
    }
    for (const Patch::Move& move : patch.moves)
        model.setInput(move.use, idOf(move.to));
    if (patch.forward)
        forward(model, patch.forward->from, idOf(patch.forward->to), change);
    if (patch.inlined)
        inlineBranch(model, patch, change);
    for (const NodeId id : change.removed)
        removeNode(model, id);
    return change;
}

} // namespace fuselens
