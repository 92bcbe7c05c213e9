// The part of Transaction that inlines calls of local functions, and the live branch of an If with a known condition.
#include "core/base/error.h"
#include "core/model/graph/order.h"
#include "core/model/proto/source_protos.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

Node identityInPlaceOf(const Node& old, ValueId input, ValueId output, int opset) {
    Node node{.op = "Identity",
              .name = old.name.empty() ? "" : old.name + "_Identity",
              .inputs = {input},
              .outputs = {output},
              .graph = old.graph,
              .opset = opset,
              .position = old.position};
    inheritMetadata(node, old);
    return node;
}

class Inliner {
public:
    Inliner(Draft& model, const Node& call, std::unordered_map<NodeId, NodeId>& originals)
        : model_(model), call_(call), originals_(originals) {}

    /// Copies `nodes`, which are those of `function` in topological order, to the place of the call.
    void run(GraphId function, const std::vector<NodeId>& nodes) {
        for (const auto [index, input] : std::views::enumerate(model_[function].inputs))
            copies_[input] = call_.input(index);
        // The copy of a node produces the call's output directly. An output that no node computes needs an Identity.
        std::vector<std::pair<ValueId, ValueId>> passed;
        for (const auto [inner, result] : std::views::zip(std::vector(model_[function].outputs), call_.outputs))
            if (result && (!model_[inner].producer || model_[inner].stored || !copies_.emplace(inner, result).second))
                passed.emplace_back(inner, result);
        graphs_[function] = call_.graph;
        for (const NodeId id : nodes)
            copyNode(id);
        for (const auto& [inner, result] : passed)
            model_.add(identityInPlaceOf(call_, copyOf(inner), result, model_[call_.graph].opset));
    }

private:
    ValueId copyOf(ValueId id) {
        if (!id || copies_.contains(id))
            return id ? copies_[id] : id;
        Value value = model_[id];
        value.producer = {};
        value.outputCount = 0;
        // The values of a nested body keep their names, since the body declares them by name.
        if (!model_[value.graph].owner) {
            value.name = (call_.output(0) ? model_[call_.output(0)].name : call_.op) + "_" + value.name;
            value.added = true;
        }
        value.graph = graphs_.at(value.graph);
        const ValueId copy = model_.add(std::move(value));
        if (const HandEdits* edits = model_.handEdits(); edits && edits->firstNames.contains(id))
            model_.noteEditByHand().firstNames[copy] = edits->firstNames.at(id);
        return copies_[id] = copy;
    }

    GraphId copyBody(GraphId body) {
        const Graph old = model_[body];
        const GraphId copy = graphs_[body] = model_.add(Graph{.kind = old.kind, .name = old.name, .opset = old.opset});
        for (const ValueId input : old.inputs) {
            const ValueId id = copyOf(input);
            model_.edit(copy).inputs.push_back(id);
        }
        for (const NodeId id : model_.nodesOfBody(body))
            copyNode(id);
        for (const ValueId output : old.outputs)
            model_.addOutput(copy, copyOf(output));
        return copy;
    }

    void copyNode(NodeId id) {
        Node node = asCalledBy(model_[id], call_, model_);
        if (!call_.name.empty() && !model_[node.graph].owner)
            node = withName(node, call_.name + "/" + (node.name.empty() ? node.op : node.name));
        inheritMetadata(node, call_);
        for (std::vector<ValueId>* values : {&node.inputs, &node.outputs})
            for (ValueId& value : *values)
                value = copyOf(value);
        for (Attribute& attribute : node.attributes)
            if (auto* bodies = std::get_if<std::vector<GraphId>>(&attribute.value))
                for (GraphId& body : *bodies)
                    body = copyBody(body);
        node.graph = graphs_.at(node.graph);
        node.position = call_.position;
        if (node.is("Constant") && node.attributes.size() == 1 && node.output(0) && model_[node.output(0)].added)
            if (const TensorPtr data = node.attributes.front().tensor()) {
                model_.edit(node.output(0)).stored = data;
                model_.editFacts(node.output(0)) = Facts::of(data);
            }
        const NodeId copy = model_.add(node);
        originals_[copy] = id;
        for (const GraphId body : node.bodies())
            model_.edit(body).owner = copy;
    }

    Draft& model_;
    const Node& call_;
    std::unordered_map<NodeId, NodeId>& originals_;
    std::unordered_map<ValueId, ValueId> copies_;
    std::unordered_map<GraphId, GraphId> graphs_;
};

/// The initializers of a branch that it uses.
std::vector<ValueId> ownInitializers(const Model& model, GraphId branch) {
    std::vector<ValueId> reads = model[branch].outputs;
    for (const NodeId id : model.nodesWithin(branch)) {
        reads.append_range(model[id].inputs);
        for (const GraphId body : model[id].bodies())
            reads.append_range(model[body].outputs);
    }
    std::erase_if(reads, [&](ValueId id) { return !id || model[id].graph != branch || model[id].producer; });
    return reads;
}

/// Whether the producer of a branch's output can produce the If's output instead, so that no Identity is needed.
bool canGiveUpOutput(const Model& model, GraphId branch, ValueId output) {
    const Value& value = model[output];
    return value.graph == branch && value.producer && !value.stored && value.outputCount == 1;
}

/// Moves a branch's initializers, and its nodes other than `dropped`, out of the If. Returns the moved nodes. Their
/// values count as added, so that an export renames those whose names are taken outside.
std::vector<NodeId> moveOutOf(Draft& model, GraphId branch, const std::vector<NodeId>& dropped) {
    const GraphId root = model.rootOf(branch);
    for (const ValueId id : ownInitializers(model, branch)) {
        model.edit(id).graph = root;
        model.edit(id).added = true;
    }
    const std::unordered_set<NodeId> stays(std::from_range, dropped);
    std::vector<NodeId> moved = model.nodesOfBody(branch);
    std::erase_if(moved, [&](NodeId id) { return stays.contains(id); });
    for (const NodeId id : moved) {
        model.move(id, model[branch].owner);
        for (const ValueId output : model[id].outputs)
            if (output)
                model.edit(output).added = true;
    }
    return moved;
}

} // namespace

GraphId liveBranchOf(const Model& model, const Node& node) {
    const auto condition = node.is("If") && node.input(0) ? model[node.input(0)].facts.number() : std::nullopt;
    const auto* bodies =
        condition ? node.find<std::vector<GraphId>>(*condition != 0 ? "then_branch" : "else_branch") : nullptr;
    if (!bodies || bodies->size() != 1)
        return {};
    const GraphId branch = bodies->front();
    if (!model[branch].inputs.empty() || model[branch].outputs.size() != node.outputs.size() ||
        !std::ranges::all_of(ownInitializers(model, branch), [&](ValueId id) { return model[id].isStoredConstant(); }))
        return {};
    // An output may need an Identity, which takes sequences only from opset 14 on.
    for (const auto [result, given] : std::views::zip(node.outputs, model[branch].outputs))
        if (result && model[result].outputCount > 0 && !canGiveUpOutput(model, branch, given) &&
            model[given].facts.container && node.opset < 14)
            return {};
    return branch;
}

void Transaction::inlineBranch(const Patch& patch, PatchEffect& effect) {
    const Node site = draft_[patch.site];
    const std::vector<ValueId> outputs = draft_[patch.inlined].outputs;
    std::vector<bool> canGiveUp;
    for (const ValueId id : outputs)
        canGiveUp.push_back(canGiveUpOutput(draft_, patch.inlined, id));
    for (const NodeId id : moveOutOf(draft_, patch.inlined, effect.removed)) {
        for (const ValueId read : draft_.capturesOf(id))
            placeBefore(draft_, read, id);
        for (const ValueId read : std::vector(draft_[id].inputs))
            placeBefore(draft_, read, id);
    }
    for (const auto [result, given, isFree] : std::views::zip(site.outputs, outputs, canGiveUp)) {
        if (!result || !draft_.isRead(result))
            continue;
        if (draft_[result].outputCount == 0 || isFree)
            forward(result, given, effect);
        else
            effect.added.push_back(draft_.add(identityInPlaceOf(site, given, result, site.opset)));
    }
    hasInlined_ = isAllStale_ = true; // more is known of what follows an If
}

std::unordered_map<NodeId, NodeId> Transaction::inlineCalls(const std::vector<NodeId>& calls) {
    std::unordered_map<NodeId, NodeId> originals;
    const Order order(draft_);
    for (const NodeId id : calls) {
        const Node call = draft_[id];
        const GraphId function = draft_.calledBy(call);
        try {
            Inliner(draft_, call, originals).run(function, order.nodesOf(function));
        } catch (const Error& obstacle) {
            throw Error("{} cannot be written out: {}", quote(draft_.label(id)), obstacle.what());
        }
        removeNode(id);
        mayBeUnread_.append_range(call.inputs);
    }
    draft_.noteEditByHand();
    hasInlined_ = isAllStale_ = true;
    return originals;
}

} // namespace fuselens
