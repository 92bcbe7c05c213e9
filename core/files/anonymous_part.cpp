#include "core/files/anonymous_part.h"

#include "core/base/text.h"
#include "core/files/opset.h"
#include "core/model/graph/draft.h"
#include "core/model/proto/protos.h"

#include <unordered_set>

namespace fuselens {
namespace {

std::shared_ptr<Source> sourceFor(const Model& model, int opset, const std::shared_ptr<onnx::ModelProto>& shell) {
    shell->mutable_graph()->set_name("part");
    shell->add_opset_import()->set_version(opset);
    for (const onnx::OperatorSetIdProto& import : model.source().shell->opset_import())
        if (!isStandardDomain(import.domain()))
            *shell->add_opset_import() = import;
    // The model's own source owns the messages that the copied nodes point to.
    return std::make_shared<Source>(Source{.files = model.source().files,
                                           .shell = shell,
                                           .parts = model.source().parts,
                                           .irVersion = std::max(irVersionFor(opset), 8)});
}

} // namespace

std::vector<ValueId> boundaryOf(const Model& model, const std::vector<NodeId>& nodes) {
    std::unordered_set<ValueId> seen{ValueId()};
    for (const NodeId id : nodes)
        seen.insert_range(model[id].outputs);
    std::vector<ValueId> boundary;
    for (const NodeId id : nodes)
        for (const ValueId input : model[id].inputs)
            if (seen.insert(input).second)
                boundary.push_back(input);
    return boundary;
}

Model anonymousPart(const Model& model, const std::vector<NodeId>& nodes, const std::vector<ValueId>& inputs,
                    const std::vector<ValueId>& outputs) {
    const int opset = model[model[outputs.front()].graph].opset;
    const auto shell = std::make_shared<onnx::ModelProto>();
    Draft part(sourceFor(model, opset, shell), model.operators());
    part.add(Graph{.opset = opset});
    std::unordered_map<ValueId, ValueId> copies{{ValueId(), ValueId()}};
    const auto copy = [&](ValueId id, Value value) {
        value.graph = Model::mainGraph;
        value.facts = model[id].facts;
        if (value.name.empty())
            value.name = formatted("v{}", copies.size());
        return copies[id] = part.add(std::move(value));
    };
    const auto declare = [&](ValueId id, const std::string& name, onnx::ValueInfoProto& info) {
        info.set_name(name);
        if (model[id].facts.type != ElementType::Unknown)
            info.mutable_type()->mutable_tensor_type()->set_elem_type(static_cast<int>(model[id].facts.type));
        return name;
    };
    for (const auto [i, id] : std::views::enumerate(inputs))
        copy(id, {declare(id, formatted("in{}", i), *shell->mutable_graph()->add_input()), Value::Kind::Input});
    std::unordered_set<ValueId> produced;
    for (const NodeId id : nodes)
        produced.insert_range(model[id].outputs);
    std::vector<ValueId> read = boundaryOf(model, nodes);
    std::ranges::copy_if(outputs, std::back_inserter(read), [&](ValueId id) { return !produced.contains(id); });
    for (const ValueId id : read)
        if (!copies.contains(id))
            copy(id, {.kind = Value::Kind::Initializer, .stored = model[id].facts.tensor(), .added = true});
    for (const auto [i, id] : std::views::enumerate(outputs)) {
        Value output{declare(id, formatted("out{}", i), *shell->mutable_graph()->add_output())};
        output.graph = Model::mainGraph;
        if (copies.contains(id))
            part.add(Node{.op = "Identity",
                          .inputs = {copies[id]},
                          .outputs = {part.add(output)},
                          .graph = Model::mainGraph,
                          .opset = opset});
        else
            copy(id, output);
    }
    for (const auto [position, id] : std::views::enumerate(nodes)) {
        Node node = model[id];
        node.graph = Model::mainGraph;
        node.position = position;
        node.removed = false;
        for (auto* values : {&node.inputs, &node.outputs})
            for (ValueId& value : *values)
                value = copies.contains(value) ? copies[value] : copy(value, {});
        part.add(std::move(node));
    }
    return part;
}

} // namespace fuselens
