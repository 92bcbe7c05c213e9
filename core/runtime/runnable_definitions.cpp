#include "core/runtime/runnable_definitions.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/operators/formula.h"

#include <onnx/defs/schema.h>

#include <algorithm>

namespace fuselens {

bool runsAsDefinition(const Model& model, const Node& node) {
    return node.input(0) && model.operatorOf(node).has(trait::lacksCpuKernel);
}

onnx::FunctionProto definitionOf(const Model& model, Node node) try {
    node.opset = model.requiredOpset();
    Formula formula(model, node);
    const Definition definition = model.operatorOf(node).definition(formula);
    const auto nameOf = [](ValueId place) { return place ? formatted("v{}", place.index) : ""; };
    onnx::FunctionProto function;
    for (std::uint32_t place = 0; place < definition.inputs.size(); ++place)
        function.add_input(nameOf({place}));
    for (const Node& step : definition.steps) {
        onnx::NodeProto& proto = *function.add_node() = nodeProto(step);
        for (const ValueId input : step.inputs)
            proto.add_input(nameOf(input));
        for (const ValueId output : step.outputs)
            proto.add_output(nameOf(output));
    }
    for (const ValueId output : definition.outputs | std::views::take(node.outputs.size()))
        function.add_output(nameOf(output));
    return function;
} catch (const Error& obstacle) {
    throw Error("{} cannot be run as its definition: {}", node.op, obstacle.what());
}

std::optional<onnx::FunctionProto> standardDefinitionOf(const Node& node, const std::vector<const Facts*>& inputs,
                                                        onnx::NodeProto& call, int opset) {
    const onnx::OpSchema* schema = node.domain.empty() && !node.hasReferences() ? schemaOf(node.op, opset) : nullptr;
    if (!schema)
        return {};
    std::vector<onnx::TypeProto> types;
    for (const Facts* input : inputs)
        types.push_back(input ? typeProto(*input, &Dim::text) : onnx::TypeProto());
    onnx::FunctionProto function;
    if (const onnx::FunctionProto* fixed = schema->HasFunction() ? schema->GetFunction(opset) : nullptr)
        function = *fixed;
    else if (!schema->HasContextDependentFunction() ||
             !schema->BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), function, opset))
        return {};
    for (const auto& [name, attribute] : schema->attributes())
        if (attribute.default_value.has_type() &&
            !std::ranges::contains(call.attribute(), name, &onnx::AttributeProto::name))
            *call.add_attribute() = attribute.default_value;
    return function;
}

} // namespace fuselens
