#include "core/verify/runnable.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/binary_format.h"

#include <onnx/defs/parser.h>

#include <algorithm>

namespace fuselens {
namespace {

constexpr const char* definitionDomain = "fuselens.definitions";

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

/// What a CUDA-only node computes, in ONNX text that is valid at any opset that can hold it. "" for other nodes.
std::string definitionOf(const Model& model, const Node& node) {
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

void addFunctions(onnx::ModelProto& proto, const std::map<std::string, std::string>& namesByText) {
    for (const auto& [text, name] : namesByText) {
        onnx::FunctionProto& function = *proto.add_functions();
        if (const auto status = onnx::OnnxParser::Parse(function, (name + text).c_str()); !status.IsOK())
            throw Error("{} cannot be run as its definition", name);
        function.set_domain(definitionDomain);
        *function.mutable_opset_import() = proto.opset_import();
    }
}

/// The model with each CUDA-only node as a call of a function that defines it.
onnx::ModelProto prepare(Model model, std::vector<std::string>& byDefinition) {
    std::map<std::string, std::string> namesByText;
    for (const NodeId id : std::ranges::to<std::vector>(model.nodes()))
        if (const std::string text = definitionOf(model, model[id]); !text.empty()) {
            Node call = model[id];
            if (!std::ranges::contains(byDefinition, call.op))
                byDefinition.push_back(call.op);
            call.op = namesByText.try_emplace(text, std::format("{}{}", call.op, namesByText.size())).first->second;
            call.domain = definitionDomain;
            call.attributes.clear();
            call.source = nullptr;
            model.remove(id);
            model.add(std::move(call));
        }
    onnx::ModelProto proto = modelProto(model);
    forEach<onnx::NodeProto>(proto, [](onnx::NodeProto& node) {
        // ONNX Runtime refuses repeated names, and its trace tells nodes by theirs.
        node.set_name(node.output().empty() ? "" : node.output(0));
        // Both of two models then draw the same numbers.
        if (node.domain().empty() &&
            (node.op_type().starts_with("Random") || node.op_type() == "Bernoulli" ||
             node.op_type() == "Multinomial") &&
            !std::ranges::contains(node.attribute(), "seed", &onnx::AttributeProto::name))
            *node.add_attribute() = attributeProto({"seed", 1.0F});
        node.clear_doc_string();
        node.clear_metadata_props();
    });
    if (!namesByText.empty() &&
        !std::ranges::contains(proto.opset_import(), microsoftDomain, &onnx::OperatorSetIdProto::domain)) {
        proto.add_opset_import()->set_domain(microsoftDomain);
        proto.mutable_opset_import()->rbegin()->set_version(1);
    }
    addFunctions(proto, namesByText);
    return proto;
}

} // namespace

Runnable Runnable::inMemory(const Model& model) {
    Runnable runnable;
    onnx::ModelProto proto = prepare(model, runnable.byDefinition);
    const Storages storages = storagesOf(model);
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) { loadFromDisk(tensor, storages); });
    runnable.model = proto.SerializeAsString();
    return runnable;
}

Runnable Runnable::inFile(const Model& model, const std::filesystem::path& path, const std::vector<std::string>& probes,
                          const Progress& progress) {
    Runnable runnable{"@" + path.string()};
    onnx::ModelProto proto = prepare(model, runnable.byDefinition);
    for (const std::string& probe : probes)
        proto.mutable_graph()->add_output()->set_name(probe);
    writeBinary(std::move(proto), model, path, progress);
    return runnable;
}

} // namespace fuselens
