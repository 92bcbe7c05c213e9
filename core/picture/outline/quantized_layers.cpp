#include "core/picture/outline/quantized_layers.h"

#include "core/base/text.h"

#include <algorithm>

namespace fuselens {
namespace {

bool isQuantizer(const Model& model, const Node* node) {
    return node && node->input(0) && node->output(0) && model.operatorOf(*node).has(trait::quantizes);
}

bool isDequantizer(const Model& model, const Node* node) {
    return node && node->op.starts_with("Dequantize") && isQuantizer(model, node);
}

/// A dynamic quantizer also gives the scale and the zero point that it has chosen.
bool isDynamicQuantizer(const Model& model, const Node* node) {
    return node && node->outputs.size() > 1 && isQuantizer(model, node);
}

bool hasConstantScale(const Model& model, const Node& quantizer) {
    return quantizer.input(1) && model[quantizer.input(1)].isStoredConstant();
}

/// The sign of the codes is of no interest in a picture, so uint8 is "int8".
std::string formatOfCodes(const Model& model, ValueId codes) {
    const std::string name = nameOf(model[codes].facts.type);
    return name.starts_with("uint") ? name.substr(1) : name;
}

/// Collects the nodes that turn the integer result of a main node into floats: a Cast, a Mul by each scale, and a bias.
class Rescaling {
public:
    Rescaling(const Model& model, const Node& main) : model_(model) {
        const auto use = model.soleUseOf(main.output(0));
        if (!use || !model[use->node].is("Cast") || isFloating(model[main.output(0)].facts.type))
            return;
        nodes.push_back(use->node);
        const ValueId scale = extend("Mul");
        if (!scale) {
            nodes.clear();
            return;
        }
        if (isDynamicQuantizer(model, model.producerOf(scale)))
            extend("Mul");
        extend("Add");
    }

    std::vector<NodeId> nodes;

private:
    /// Takes the next node if it has this operator and a setting as its other operand, which is then returned.
    ValueId extend(std::string_view op) {
        const auto use = model_.soleUseOf(model_[nodes.back()].output(0));
        const ValueId other = use && model_[use->node].is(op) ? model_[use->node].input(1 - use->input) : ValueId();
        if (!other)
            return {};
        if (!isSetting(other)) {
            const Node* side = model_.producerOf(other);
            if (!side || !model_.soleUseOf(other) || side->outputs.size() != 1 || !side->bodies().empty() ||
                !std::ranges::all_of(side->inputs, [this](ValueId id) { return isSetting(id); }))
                return {};
            nodes.push_back(model_[other].producer);
        }
        nodes.push_back(use->node);
        return other;
    }

    /// Whether the value is a constant, or a scale that a dynamic quantizer has chosen.
    bool isSetting(ValueId id) const {
        return !id || model_[id].isStoredConstant() ||
               (isDynamicQuantizer(model_, model_.producerOf(id)) && id == model_.producerOf(id)->output(1));
    }

    const Model& model_;
};

/// The few nodes that compute a value from constants alone, or else from those and the `indices`. Empty if there is no
/// such set, or a quantizer is in it.
std::vector<NodeId> preparationOf(const Model& model, ValueId value, ValueId indices = {}) {
    constexpr std::size_t most = 20;
    std::vector<NodeId> nodes;
    for (std::vector open{value}; !open.empty();) {
        const ValueId id = open.back();
        open.pop_back();
        if (!id || id == indices || model[id].isStoredConstant() || std::ranges::contains(nodes, model[id].producer))
            continue;
        const Node* producer = model.producerOf(id);
        if (!producer || producer->graph != model[value].graph || !producer->bodies().empty() ||
            isQuantizer(model, producer) || nodes.size() == most)
            return {};
        nodes.push_back(model[id].producer);
        open.append_range(producer->inputs);
    }
    return nodes;
}

/// The nodes that turn the codes from a Gather into floats. They end with a Mul by scales that are looked up alike, and
/// for a table in blocks with the Reshape and any Slice that join those.
std::vector<NodeId> restoringAfter(const Model& model, const Node& gather) {
    constexpr int longest = 8;
    ValueId value = gather.output(0);
    for (int step = 0; step < longest && !model.usesOf(value).empty() && model[value].outputCount == 0; ++step) {
        const Use use = model.usesOf(value).front();
        const Node& node = model[use.node];
        if (node.graph != gather.graph ||
            !std::ranges::contains(std::array{"Cast", "Concat", "Floor", "Mul", "Sub"}, std::string_view(node.op)))
            return {};
        value = node.output(0);
        const std::vector<NodeId> side = preparationOf(model, node.input(1 - use.input), gather.input(1));
        if (!node.is("Mul") || side.empty() || !model[side.back()].is("Gather"))
            continue;
        for (const char* op : {"Reshape", "Slice"})
            if (const auto next = model.soleUseOf(value);
                next && model[next->node].is(op) && model[gather.input(0)].facts.rank() == 3)
                value = model[next->node].output(0);
        return preparationOf(model, value, gather.input(1));
    }
    return {};
}

/// Whether a node that reads codes computes with them, as opposed to moving a mask around.
bool computesWithCodes(const Model& model, const Node& node) {
    const auto isScale = [&](ValueId id) { return id && model[id].stored && isFloating(model[id].facts.type); };
    const auto use = model.soleUseOf(node.output(0));
    return model.operatorOf(node).flops || std::ranges::any_of(node.inputs, isScale) ||
           (use && isDequantizer(model, &model[use->node]));
}

/// The codes behind a node's dequantized weights. Without those, the codes behind an input, if the node lies wholly
/// between dequantizers and quantizers, so that a runtime can compute it in integers. Otherwise none.
ValueId codesBehind(const Model& model, const Node& node) {
    ValueId codes;
    bool readsFloats = false;
    for (const ValueId input : node.inputs)
        if (const Node* producer = model.producerOf(input); isDequantizer(model, producer)) {
            if (const ValueId weights = codesReadBy(model, *producer))
                return weights;
            codes = codes ? codes : producer->input(0);
        } else if (input && !model[input].stored && isFloating(model[input].facts.type)) {
            readsFloats = true;
        }
    const auto quantizes = [&](Use use) { return isQuantizer(model, &model[use.node]); };
    return codes && !readsFloats && !model.usesOf(node.output(0)).empty() &&
                   std::ranges::all_of(model.usesOf(node.output(0)), quantizes)
               ? codes
               : ValueId();
}

} // namespace

ValueId codesReadBy(const Model& model, const Node& node) {
    for (const ValueId input : node.inputs)
        if (const Tensor* tensor = input ? model[input].stored.get() : nullptr;
            tensor && tensor->dims.size() >= 2 && tensor->type != ElementType::Bool && bitsOf(tensor->type) > 0 &&
            bitsOf(tensor->type) <= 8)
            return input;
    return {};
}

bool QuantizedLayers::mayStartAt(const Model& model, const Node& node) {
    return isQuantizer(model, &node) || codesReadBy(model, node) ||
           isDequantizer(model, model.producerOf(node.input(0)));
}

// A quantizer joins the layer before it if there is one, else a layer that reads it, and else starts its own.
void QuantizedLayers::find(const Model& model, const std::vector<NodeId>& nodes) {
    const auto producerOf = [&](NodeId id) {
        const Value& input = model[model[id].input(0)];
        return input.graph == model[id].graph ? input.producer : NodeId();
    };
    std::vector<NodeId> loose;
    for (const NodeId id : nodes)
        if (!isQuantizer(model, &model[id]))
            startAt(model, id, !loose.empty() || !empty());
        else if (mainOf_.contains(producerOf(id)) && hasConstantScale(model, model[id]))
            join(id, mainOf(producerOf(id)));
        else
            loose.push_back(id);
    for (const NodeId id : loose | std::views::reverse)
        joinReader(model, id);
    for (const NodeId id : loose) {
        const NodeId producer = producerOf(id);
        if (mainOf_.contains(id) || !producer || !isQuantizer(model, &model[producer]) ||
            !isDequantizer(model, &model[id]) || !hasConstantScale(model, model[id]))
            continue;
        if (!mainOf_.contains(producer)) {
            layers_[producer] = {formatOfCodes(model, model[producer].output(0)), true};
            join(producer, producer);
        }
        join(id, mainOf(producer));
        if (leading_.contains(producer))
            leading_.insert(id);
    }
}

ValueId QuantizedLayers::unquantized(const Model& model, ValueId id) const {
    while (id && !leading_.empty() && leading_.contains(model[id].producer))
        id = model.producerOf(id)->input(0);
    return id;
}

const QuantizedLayers::Layer& QuantizedLayers::layerOf(NodeId id) const {
    static const Layer none;
    return !empty() && mainOf_.contains(id) ? layers_.at(mainOf_.at(id)) : none;
}

void QuantizedLayers::join(NodeId id, NodeId main) {
    if (mainOf_.emplace(id, main).second)
        ++layers_.at(main).size;
}

void QuantizedLayers::startAt(const Model& model, NodeId id, bool mayReadQuantizers) {
    const Node& node = model[id];
    ValueId codes = codesReadBy(model, node);
    const bool isPrepared = !codes && preparedCodesOf(node);
    if (isPrepared)
        codes = preparedCodesOf(node);
    if ((!codes && !mayReadQuantizers) || !node.output(0) || !node.bodies().empty() || mainOf_.contains(id))
        return;
    if (const Node* producer = model.producerOf(node.input(0));
        !codes && isDynamicQuantizer(model, producer) && node.input(0) == producer->output(0))
        codes = node.input(0);
    if (!codes) {
        if (const ValueId behind = codesBehind(model, node)) {
            layers_[id] = {formatOfCodes(model, behind), true};
            join(id, id);
        }
        return;
    }
    if (!preparationOf(model, node.output(0)).empty()) {
        prepared_[node.output(0)] = codes;
        return;
    }
    std::vector<NodeId> steps = node.is("Gather") ? restoringAfter(model, node) : Rescaling(model, node).nodes;
    const bool isRescaled = !steps.empty();
    for (const ValueId input : node.inputs)
        if (input && model[input].graph == node.graph)
            steps.append_range(preparationOf(model, input));
    const auto has = [&](const char* op) {
        return std::ranges::any_of(steps, [&](NodeId step) { return model[step].is(op); });
    };
    const auto* bits = node.find<std::int64_t>("bits");
    if (!isRescaled && !bits && !(isPrepared ? has("Mul") : computesWithCodes(model, node)))
        return;
    // A Floor takes two codes out of a byte.
    layers_[id] = {bits || has("Floor") ? formatted("int{}", bits ? *bits : 4) : formatOfCodes(model, codes)};
    join(id, id);
    for (const NodeId step : steps)
        join(step, id);
}

ValueId QuantizedLayers::preparedCodesOf(const Node& node) const {
    for (const ValueId input : node.inputs)
        if (const auto found = prepared_.empty() ? prepared_.end() : prepared_.find(input); found != prepared_.end())
            return found->second;
    return {};
}

void QuantizedLayers::joinReader(const Model& model, NodeId quantizer) {
    const Node& node = model[quantizer];
    NodeId first;
    for (const Use use : model.usesOf(node.output(0)))
        if (mainOf_.contains(use.node) && model[use.node].graph == node.graph)
            first = std::min(first, use.node);
    if (!first || mainOf_.contains(quantizer) || (!hasConstantScale(model, node) && !isDynamicQuantizer(model, &node)))
        return;
    join(quantizer, mainOf(first));
    leading_.insert(quantizer);
}

} // namespace fuselens
