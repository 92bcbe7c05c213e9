// Which runtime has which operator, as of ONNX Runtime 1.24.
#include "core/match/targets.h"

#include "core/base/text.h"
#include "core/match/cpu_kernels.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace fuselens {
namespace {

using enum ElementType;
using Types = std::vector<ElementType>;
using Inputs = std::vector<const Facts*>;
/// Says what a kernel needs beyond its types, if these inputs lack it.
using Limit = std::string (*)(const Node&, const Inputs&);

struct Kernel {
    /// None means that there is no kernel.
    Types types;
    Limit limit = nullptr;
};

struct Row {
    Operator op;
    Kernel cpu;
    Kernel cuda;
    /// The input whose type picks the kernel.
    std::size_t typedInput = 0;
};

/// A user's rule may leave out any input, and know no shape. Nothing is known of an omitted one.
const Facts& at(const Inputs& inputs, std::size_t index) {
    static const Facts unknown;
    return index < inputs.size() && inputs[index] ? *inputs[index] : unknown;
}

/// 0 if it is not known.
std::int64_t widthOf(const Facts& input) {
    return input.rank() > 0 ? input.shape->back().value().value_or(0) : 0;
}

/// The kernel takes four elements at a time, with no check at the end.
std::string countIsMultipleOfFour(const Node& /*node*/, const Inputs& inputs) {
    const auto& shape = at(inputs, 0).shape;
    return shape && exactQuotient(product(*shape), 4) ? "" : "a number of elements that is a multiple of 4";
}

/// Beyond one weight per normalised element, CUDA has only the rank-3 forms of diffusion transformers.
std::string cudaNormWeights(const Node& node, const Inputs& inputs) {
    const std::int64_t axes = -node.integer("axis", -1);
    const auto& x = at(inputs, 0).shape;
    const Shape scale = at(inputs, 1).shape.value_or(Shape());
    const auto isPlain = [&](const Facts& weights) {
        const Shape shape = weights.shape.value_or(Shape());
        return axes > 0 && std::ssize(shape) >= axes && product({shape.begin(), shape.end() - axes}) == 1 &&
               std::ranges::none_of(std::views::iota(1Z, axes + 1), [&](std::int64_t back) {
                   return shape.end()[-back] == 1 && (!x || std::ssize(*x) < back || x->end()[-back] != 1);
               });
    };
    const bool hasBias = inputs.size() > 2 && inputs[2];
    const bool plain = isPlain(at(inputs, 1)) && (!hasBias || isPlain(*inputs[2]));
    const bool perRow = axes == 1 && at(inputs, 0).rank() == 3 && scale.size() == 3 && scale[2] != 1 &&
                        (!hasBias || inputs[2]->shape == scale);
    return plain || perRow ? "" : "one scale and bias per normalised element, or both of one rank-3 shape";
}

std::string widthIsMultipleOfFour(const Node& /*node*/, const Inputs& inputs) {
    return at(inputs, 0).rank() == 3 && exactQuotient(inputs[0]->shape->back(), 4)
               ? ""
               : "rank 3, and a width that is a multiple of 4";
}

std::string widthOfStableDiffusion(const Node& /*node*/, const Inputs& inputs) {
    constexpr std::array widths{2560, 5120, 6144, 10240, 12288};
    return std::ranges::contains(widths, widthOf(at(inputs, 0))) ? "" : "a width of 2560, 5120, 6144, 10240 or 12288";
}

std::string evenGroups(const Node& node, const Inputs& inputs) {
    const std::int64_t channels = widthOf(at(inputs, 1)) / std::max<std::int64_t>(node.integer("groups", 1), 1);
    return channels > 0 && channels % 2 == 0 && channels <= 512 ? ""
                                                                : "an even number of channels in each group, up to 512";
}

const std::vector<Row>& kernelTable() {
    const Types common{Float32, Float16};
    const Types single{Float32, Float16, BFloat16};
    const Types all{Float32, Float16, BFloat16, Float64};
    static const std::vector<Row> table{
        {ops::layerNorm, {common}, {all, cudaNormWeights}},
        {ops::gelu, {common}, {all}},
        {ops::msGelu, {common}, {all}},
        {ops::simplifiedLayerNorm, {common}, {all, cudaNormWeights}},
        {ops::rmsNorm, {common}, {all, cudaNormWeights}},
        {ops::fastGelu, {common}, {all}},
        {ops::quickGelu, {common}, {all}},
        {ops::biasGelu, {common}, {all}},
        {ops::skipLayerNorm, {common}, {single}},
        {ops::skipSimplifiedLayerNorm, {common}, {single}},
        {ops::embedLayerNorm, {common}, {common}, 2},
        {ops::attention, {common}, {}},
        {ops::multiHeadAttention, {common}, {single}},
        {ops::rotaryEmbedding, {common}, {single}},
        {ops::msRotaryEmbedding, {common}, {single}},
        {ops::groupNorm, {}, {common, evenGroups}},
        {ops::biasSplitGelu, {}, {common, widthOfStableDiffusion}},
        {ops::qOrderedLayerNorm, {}, {{Int8}, widthIsMultipleOfFour}},
        {ops::biasAdd, {}, {common}},
        {ops::qOrderedGelu, {}, {{Int8}, countIsMultipleOfFour}},
        // No fusion of the catalogue makes these.
        {{"DynamicQuantizeMatMul", microsoftDomain}, {{Float32}}, {}},
        {{"NhwcConv", microsoftDomain}, {}, {common}},
        {{"QOrderedAttention", microsoftDomain}, {}, {{Int8}}},
        {{"QOrderedMatMul", microsoftDomain}, {}, {{Int8}}},
        {{"SkipGroupNorm", microsoftDomain}, {}, {common}},
    };
    return table;
}

/// An operator that has no row. CUDA hands to the CPU what it lacks, and has many more types.
std::string obstacleInRegistry(Target target, const Node& node, const Inputs& inputs) {
    if (!isRuntimeDomain(node.domain))
        return "";
    if (!runsOnCpu(node.domain, node.op, node.opset))
        return std::format("{} has no {} kernel{}", nameOf(target), printable(node.op),
                           node.domain.empty() ? std::format(" at opset {}", node.opset) : "");
    if (target == Target::OrtCuda || runsOnCpu(node.domain, node.op, node.opset, inputs))
        return "";
    const auto typeOf = [](const Facts* input) { return nameOf(input->type); };
    return std::format("{} has no {} kernel for {}", nameOf(target), node.op,
                       joined(Inputs(std::from_range, inputs | std::views::filter(std::identity())), ", ", typeOf));
}

/// Whether CUDA has a kernel for the operator at some opset, and none at this later one.
bool isLostOnCuda(std::string_view op, int opset) {
    static const std::vector<std::pair<int, std::vector<std::string_view>>> losses{
        {16, {"RoiAlign"}},
        {19, {"Equal", "Pad", "Resize", "Size"}},
        {20, {"ConstantOfShape", "GridSample", "ReduceMax", "ReduceMin"}},
        {21, {"Flatten", "Identity", "If", "Loop", "Scan"}},
        {22,
         {"ConvTranspose", "Cos", "GRU", "GlobalAveragePool", "GlobalMaxPool", "InstanceNormalization", "LSTM",
          "MaxPool", "Sin", "Softplus"}},
        {23, {"DequantizeLinear", "QuantizeLinear"}},
        {24, {"Cast", "Reshape", "Shape", "Squeeze", "TopK", "Transpose", "Unsqueeze"}}};
    return std::ranges::any_of(
        losses, [&](const auto& loss) { return loss.first <= opset && std::ranges::contains(loss.second, op); });
}

/// What raising the opset makes of an operator that the standard has dropped.
std::string_view operatorAt(int opset, std::string_view op) {
    if (op == "Upsample" && opset >= 10)
        return "Resize";
    return op == "Scatter" && opset >= 11 ? "ScatterElements" : op;
}

} // namespace

std::string_view nameOf(Target target) {
    constexpr std::array names{"onnx", "ort-cpu", "ort-cuda"};
    return names.at(static_cast<std::size_t>(target));
}

std::optional<Target> targetNamed(std::string_view name) {
    for (const Target target : allTargets)
        if (nameOf(target) == name)
            return target;
    return {};
}

std::string kernelObstacle(Target target, const Node& node, const Inputs& inputs) {
    const auto& table = kernelTable();
    const auto row =
        std::ranges::find_if(table, [&](const Row& r) { return r.op.name == node.op && r.op.domain == node.domain; });
    if (target == Target::Onnx)
        return node.domain.empty() && node.op != ops::simplifiedLayerNorm.name
                   ? ""
                   : std::format("{} is not a standard ONNX operator", node.op);
    if (row == table.end())
        return obstacleInRegistry(target, node, inputs);
    const Kernel& kernel = target == Target::OrtCpu ? row->cpu : row->cuda;
    if (kernel.types.empty())
        return std::format("{} has no {} kernel", nameOf(target), node.op);
    if (const ElementType type = at(inputs, row->typedInput).type; !std::ranges::contains(kernel.types, type))
        return std::format("{} has no {} kernel for {}", nameOf(target), node.op, nameOf(type));
    const std::string need = kernel.limit ? kernel.limit(node, inputs) : "";
    return need.empty() ? "" : std::format("the {} kernel of {} needs {}", node.op, nameOf(target), need);
}

std::string kernelLostAt(int opset, Target target, const Node& node) {
    if (!node.domain.empty() || node.opset >= opset)
        return "";
    const std::string_view op = operatorAt(opset, node.op);
    if (runsOnCpu("", node.op, node.opset) && !runsOnCpu("", op, opset))
        return std::format("ONNX Runtime has no {} at opset {}", op, opset);
    if (target == Target::OrtCuda && isLostOnCuda(op, opset) && !isLostOnCuda(node.op, node.opset))
        return std::format("{} has no {} at opset {}", nameOf(target), op, opset);
    return "";
}

} // namespace fuselens
