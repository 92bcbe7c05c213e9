#include "core/verify/runnable_definitions.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>

#include <algorithm>

namespace fuselens {
namespace {

std::string groupNormDefinition(const Node& node, ElementType type) {
    const std::int64_t groups = std::clamp(node.integer("groups", 1), 1Z, 1Z << 16);
    const bool isLast = node.integer("channels_last", 1) != 0;
    const auto filled = [&](char digit) { return joined(std::views::repeat(digit, groups), ","); };
    return std::format(R"((x, gamma, beta) => (y) {{
        wide = Cast <to = 1> (x)
        first = Transpose <perm = {1}> (wide)
        split = Constant <value = int64[3] {{0, {0}, -1}}> ()
        grouped = Reshape(first, split)
        ones = Constant <value = float[{0}] {{{2}}}> ()
        zeros = Constant <value = float[{0}] {{{3}}}> ()
        normed = InstanceNormalization <epsilon = {4:e}> (grouped, ones, zeros)
        shape = Shape(first)
        joined = Reshape(normed, shape)
        last = Transpose <perm = [0, 2, 3, 1]> (joined)
        scaled = Mul(last, gamma)
        shifted = Add(scaled, beta)
        active = {5} (shifted)
        placed = Transpose <perm = {6}> (active)
        y = Cast <to = {7}> (placed) }})",
                       groups, isLast ? "[0, 3, 1, 2]" : "[0, 1, 2, 3]", filled('1'), filled('0'),
                       node.real("epsilon", 1e-5),
                       node.integer("activation", 0) != 0 ? "com.microsoft.QuickGelu <alpha = 1.0>" : "Identity",
                       isLast ? "[0, 1, 2, 3]" : "[0, 3, 1, 2]", static_cast<int>(type));
}

/// In ONNX text. "" for other nodes.
std::string cudaDefinition(const Model& model, const Node& node) {
    if (node.domain != microsoftDomain || !node.input(0))
        return "";
    if (node.op == "BiasAdd")
        return R"((x, bias, skip) => (y) {
            biased = Add(x, bias)
            y = Add(biased, skip) })";
    if (node.op == "BiasSplitGelu")
        return R"((x, bias) => (y) {
            biased = Add(x, bias)
            zero = Constant <value = int64[1] {0}> ()
            two = Constant <value = int64[1] {2}> ()
            width = Shape(bias)
            half = Div(width, two)
            left = Slice(biased, zero, half, two)
            right = Slice(biased, half, width, two)
            gate = com.microsoft.Gelu(right)
            y = Mul(left, gate) })";
    if (node.op == "QOrderedGelu")
        return R"((x, scale_x, scale_y) => (y) {
            zero = Constant <value = int8 {0}> ()
            real = DequantizeLinear(x, scale_x, zero)
            active = com.microsoft.Gelu(real)
            y = QuantizeLinear(active, scale_y, zero) })";
    if (node.op == "QOrderedLayerNormalization")
        return std::format(R"((x, scale_x, gamma, beta, scale_y) => (y) {{
            zero = Constant <value = int8 {{0}}> ()
            real = DequantizeLinear(x, scale_x, zero)
            normed = LayerNormalization <axis = -1, epsilon = {:e}> (real, gamma{})
            y = QuantizeLinear(normed, scale_y, zero) }})",
                           node.real("epsilon", 1e-5), node.input(3) ? ", beta" : "");
    return node.op == "GroupNorm" ? groupNormDefinition(node, model[node.input(0)].facts.type) : "";
}

} // namespace

bool isCudaOnly(const Model& model, const Node& node) {
    return !cudaDefinition(model, node).empty();
}

onnx::FunctionProto cudaDefinitionOf(const Model& model, const Node& node) {
    onnx::FunctionProto function;
    if (!onnx::OnnxParser::Parse(function, (node.op + cudaDefinition(model, node)).c_str()).IsOK())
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
