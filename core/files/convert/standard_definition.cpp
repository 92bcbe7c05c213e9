#include "core/files/convert/standard_definition.h"

#include <onnx/defs/schema.h>

#include <algorithm>

namespace fuselens {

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
