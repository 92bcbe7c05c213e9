#include "core/runtime/runnable_definitions.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>

#include <algorithm>

namespace fuselens {

bool runsAsDefinition(const Model& model, const Node& node) {
    return node.input(0) && model.operatorOf(node).definition;
}

onnx::FunctionProto definitionOf(const Model& model, const Node& node) {
    onnx::FunctionProto function;
    if (!onnx::OnnxParser::Parse(function, (node.op + model.operatorOf(node).definition(model, node)).c_str()).IsOK())
        throw Error("{} cannot be run as its definition", node.op);
    return function;
}

std::optional<onnx::FunctionProto> standardDefinitionOf(const Model& model, const Node& node, onnx::NodeProto& call,
                                                        int opset) {
    const onnx::OpSchema* schema = node.domain.empty() && !node.hasReferences() ? schemaOf(node.op, opset) : nullptr;
    if (!schema)
        return {};
    std::vector<onnx::TypeProto> types;
    for (const Facts* input : model.inputFacts(node))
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
