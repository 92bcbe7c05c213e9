#include "core/shrink/float16/rewrite.h"

#include "core/fuse/registry.h"
#include "core/model/graph/order.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/schema.h"
#include "core/model/transaction/names.h"
#include "core/shrink/float16/hazards.h"
#include "core/shrink/forms/layer_writer.h"
#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <deque>
#include <set>

namespace fuselens {
namespace {

bool becomesHalf(const Model& model, const Node& node, std::size_t index) {
    // ONNX Runtime's optimiser fails on a decomposed norm whose exponent is float16.
    const bool isExponent = node.is("Pow") && index == 1;
    return !isExponent && node.inputs[index] && model[node.inputs[index]].facts.type == ElementType::Float32 &&
           (!isStandard(node) || takesFloat16(node, index));
}

/// The results that become float16 when the inputs do. Empty if the node has no float16 form that ONNX Runtime loads.
std::vector<ValueId> halvedResultsOf(const Model& model, const Node& node) {
    const Target& cpu = *Registry::builtIn()->target(Target::cpu);
    const Operator& op = model.operatorOf(node);
    // A Cast from float16 to float16 keeps ONNX Runtime from loading a model.
    if (node.op.starts_with("Cast") || !node.bodies().empty() || node.definition || model.calledBy(node) ||
        node.graph != Model::mainGraph || op.has(trait::quantizes | trait::random) ||
        (!isStandard(node) && !cpu.fused.contains(node.fullOp())) || !node.output(0))
        return {};
    if (node.is("Pow") && node.opset < 12) // its exponent cannot have a type of its own
        return {};
    std::deque<Facts> halves;
    std::vector<const Facts*> inputs = model.inputFacts(node);
    for (std::size_t index = 0; index < inputs.size(); ++index)
        if (becomesHalf(model, node, index))
            inputs[index] = &halves.emplace_back(ElementType::Float16, inputs[index]->shape);
    const std::vector<Facts> results = inferNode(op, node, inputs, node.outputs.size());
    if (results.front().type != ElementType::Float16 || model[node.output(0)].facts.type != ElementType::Float32 ||
        cpu.lackOf(op, node, inputs))
        return {};
    std::vector<ValueId> halved;
    for (const auto [id, facts] : std::views::zip(node.outputs, results))
        if (id && model[id].facts.type == ElementType::Float32 && facts.type != ElementType::Float32)
            halved.push_back(id);
    return halved;
}

/// The inputs at which the node reads stored float32 weights, or the scales of quantized ones.
std::vector<std::uint32_t> wideWeightsAt(const Model& model, const Node& node) {
    std::vector<std::uint32_t> inputs = weightInputsOf(node);
    if (node.op == "MatMulNBits" || node.op == "GatherBlockQuantized")
        inputs.push_back(2);
    std::erase_if(inputs, [&](std::uint32_t index) {
        const ValueId id = node.input(index);
        return !id || !model[id].isStoredConstant() || model[id].facts.type != ElementType::Float32 ||
               model[id].stored->count() < fewestWeights;
    });
    return inputs;
}

class Float16Rewriter {
public:
    Float16Rewriter(Transaction& transaction, const std::vector<NodeId>& nodes)
        : transaction_(transaction), before_(transaction.model()), hazards_(float16Hazards(before_)),
          chosen_(std::from_range, nodes) {
        for (const NodeId id : nodes)
            if (halvedResultsOf(before_, before_[id]).empty())
                storesOnly_.insert(id);
        std::erase_if(chosen_, [this](NodeId id) { return hazards_.contains(id) && !hazards_.at(id).weights; });
    }

    void halve(NodeId id) {
        const Node& node = before_[id];
        if (hazards_.contains(id)) {
            if (hazards_.at(id).weights)
                storeInHalf({id, 1});
            return;
        }
        if (storesOnly_.contains(id)) {
            for (const std::uint32_t index : wideWeightsAt(before_, node))
                storeInHalf({id, index});
            return;
        }
        for (std::uint32_t index = 0; index < node.inputs.size(); ++index)
            if (becomesHalf(before_, node, index))
                if (const ValueId half = halfOf(node.inputs[index]); half != node.inputs[index])
                    transaction_.setInput({id, index}, half);
        for (const ValueId result : halvedResultsOf(before_, node))
            castForOtherReaders(result);
    }

private:
    ValueId add(const Node& node, const std::string& name) { return addNamedNode(transaction_, node, name); }

    /// Gives a node that computes in float32 its weights from float16.
    void storeInHalf(Use use) {
        const ValueId weights = before_[use.node].input(use.input);
        if (!isStoredInHalf(weights))
            return;
        ValueId& restored = restored_[weights];
        if (!restored)
            restored = addNamedNode(transaction_, castOf(halfOf(weights), ElementType::Float32),
                                    before_[weights].name + "_float32", before_[weights].graph);
        transaction_.setInput(use, restored);
        if (const Node& node = transaction_.model()[use.node]; node.op == "MatMulNBits")
            computeCodes(node.input(1));
    }

    /// A MatMulNBits whose scales are computed needs its codes computed too, as forms/blocks.cpp explains.
    void computeCodes(ValueId codes) {
        const Model& model = transaction_.model();
        const TensorPtr stored = model[codes].stored;
        if (!model[codes].isStoredConstant())
            return;
        const std::string name = model[codes].name;
        const ValueId shape = transaction_.addConstant(freeName(model, name + "_shape"), Tensor::of(stored->dims));
        transaction_.setConstant(codes,
                                 stored->reshaped({stored->dims.front(), stored->count() / stored->dims.front()}));
        transaction_.interpose(codes, {.op = "Reshape", .inputs = {codes, shape}}, freeName(model, name + "_blocks"));
    }

    /// Weights that another node still reads in float32 are not stored twice.
    bool isStoredInHalf(ValueId id) const {
        const Value& value = before_[id];
        const auto isChosen = [this](Use use) { return chosen_.contains(use.node); };
        return value.isStoredConstant() && value.facts.type == ElementType::Float32 && value.stored->count() > 0 &&
               (value.stored->count() <= Facts::elementLimit || std::ranges::all_of(before_.usesOf(id), isChosen));
    }

    /// The float16 version of a value. It looks through Casts to float32, so that no two Casts follow each other.
    ValueId halfOf(ValueId id) {
        while (!halves_.contains(id) && before_.producerOf(id) && before_.producerOf(id)->is("Cast") &&
               before_[id].facts.type == ElementType::Float32)
            id = before_.producerOf(id)->input(0);
        const Value& value = before_[id];
        if (halves_.contains(id) || value.facts.type == ElementType::Float16)
            return halves_.contains(id) ? halves_[id] : id;
        const std::string name = value.name + "_float16";
        if (isStoredInHalf(id))
            return halves_[id] =
                       transaction_.addConstant(freeName(transaction_.model(), name), asFloat16(value.stored));
        return halves_[id] = add(castOf(id, ElementType::Float16), name);
    }

    /// Gives a Cast back to float32 to the readers that still need it. A graph output keeps its type in the same way.
    void castForOtherReaders(ValueId id) {
        const std::string name = before_[id].name;
        if (before_[id].outputCount > 0) {
            const NodeId cast = transaction_.interpose(id, castOf(id, ElementType::Float32),
                                                       freeName(transaction_.model(), name + "_float16"));
            halves_[id] = transaction_.model()[cast].input(0);
            return;
        }
        halves_[id] = id;
        ValueId wide;
        for (const Use use : before_.usesOf(id)) {
            const Node& reader = before_[use.node];
            const bool takesAnyType =
                reader.is("Shape") || reader.is("Size") ||
                (reader.is("Cast") && before_[reader.output(0)].facts.type != ElementType::Float16);
            if (takesAnyType || (chosen_.contains(use.node) && !hazards_.contains(use.node) &&
                                 !storesOnly_.contains(use.node) && becomesHalf(before_, reader, use.input)))
                continue;
            wide = wide ? wide : add(castOf(id, ElementType::Float32), name + "_float32");
            transaction_.setInput(use, wide);
        }
    }

    Transaction& transaction_;
    const Model before_;
    const std::map<NodeId, Float16Hazard> hazards_;
    std::set<NodeId> chosen_;
    /// The chosen nodes that have no float16 form.
    std::set<NodeId> storesOnly_;
    std::unordered_map<ValueId, ValueId> halves_;
    std::unordered_map<ValueId, ValueId> restored_;
};

} // namespace

void simulateFloat16(Transaction& transaction, const std::vector<std::pair<NodeId, ValueId>>& switches) {
    const Model before = transaction.model();
    const Model& model = transaction.model();
    const auto add = [&](const Node& node) {
        return addNamedNode(transaction, node, formatted("trial {}", model.valueIdLimit()));
    };
    const auto rounded = [&](ValueId value) {
        return add(castOf(add(castOf(value, ElementType::Float16)), ElementType::Float32));
    };
    for (const auto hazards = float16Hazards(before); const auto& [id, isOn] : switches) {
        if (halvedResultsOf(before, before[id]).empty())
            continue;
        const auto hazard = hazards.find(id);
        for (std::uint32_t index = 0; index < before[id].inputs.size(); ++index)
            if (const ValueId input = model[id].inputs[index];
                becomesHalf(before, before[id], index) && (hazard == hazards.end() || input == hazard->second.weights))
                transaction.setInput({id, index}, add({.op = "Where", .inputs = {isOn, rounded(input), input}}));
        if (hazard != hazards.end())
            continue;
        for (const ValueId result : halvedResultsOf(before, before[id])) {
            const NodeId choice = transaction.interpose(result, {.op = "Where"},
                                                        freeName(model, formatted("trial {}", model.valueIdLimit())));
            const ValueId exact = model[choice].input(0);
            transaction.setInput({choice, 2}, exact);
            transaction.setInput({choice, 1}, rounded(exact));
            transaction.setInput({choice, 0}, isOn);
        }
    }
}

std::vector<NodeId> float16CandidatesIn(const Model& model) {
    std::vector<bool> isData(model.valueIdLimit());
    for (const ValueId id : model.values())
        isData[id.index] = model[id].facts.type == ElementType::Float32 &&
                           (model[id].stored ? model[id].stored->count() > Facts::elementLimit : !model[id].producer);
    std::vector<NodeId> nodes;
    for (const Order order(model); const NodeId id : nodesWithBodies(model)) {
        const Node& node = model[id];
        const auto holdsData = [&](ValueId input) { return input && isData[input.index]; };
        if (node.is("Shape") || node.is("Size") ||
            (std::ranges::none_of(node.inputs, holdsData) && std::ranges::none_of(order.captures(id), holdsData)))
            continue;
        for (const ValueId output : node.outputs)
            if (output)
                isData[output.index] = true;
        if (!halvedResultsOf(model, node).empty() || !wideWeightsAt(model, node).empty())
            nodes.push_back(id);
    }
    return nodes;
}

void computeInFloat16(Transaction& transaction, const std::vector<NodeId>& nodes) {
    for (Float16Rewriter rewriter(transaction, nodes); const NodeId id : nodes)
        rewriter.halve(id);
}

} // namespace fuselens
