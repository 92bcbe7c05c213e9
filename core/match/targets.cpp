// Which runtime has which fused operator, as of ONNX Runtime 1.24.
#include "core/match/targets.h"

#include <algorithm>
#include <format>

namespace fuselens {
namespace {

using enum ElementType;
using Types = std::vector<ElementType>;
using Inputs = std::vector<const Facts*>;
/// Says what a kernel needs beyond its types, if these inputs lack it.
using Limit = std::string (*)(const Node&, const Inputs&);

struct Kernel {
    /// Of the first input. None means that there is no kernel.
    Types types;
    Limit limit = nullptr;
};

struct Row {
    Operator op;
    Kernel cpu;
    Kernel cuda;
};

/// The kernel takes four elements at a time, with no check at the end.
std::string countIsMultipleOfFour(const Node& /*node*/, const Inputs& inputs) {
    const auto& shape = inputs[0]->shape;
    return shape && exactQuotient(product(*shape), 4) ? "" : "a number of elements that is a multiple of 4";
}

/// Beyond one weight per normalised element, CUDA has only the rank-3 forms of diffusion transformers.
std::string cudaNormWeights(const Node& node, const Inputs& inputs) {
    const std::int64_t axes = -node.integer("axis", -1);
    const auto& x = inputs[0]->shape;
    const Shape& scale = *inputs[1]->shape;
    const auto isPlain = [&](const Facts* weights) {
        const Shape& shape = *weights->shape;
        return std::ssize(shape) >= axes && product({shape.begin(), shape.end() - axes}) == 1 &&
               std::ranges::none_of(std::views::iota(1Z, axes + 1), [&](std::int64_t back) {
                   return shape.end()[-back] == 1 && !(x && x->end()[-back] == 1);
               });
    };
    const bool hasBias = inputs.size() > 2 && inputs[2];
    const bool plain = isPlain(inputs[1]) && (!hasBias || isPlain(inputs[2]));
    const bool perRow = axes == 1 && inputs[0]->rank() == 3 && scale.size() == 3 && scale[2] != 1 &&
                        (!hasBias || inputs[2]->shape == scale);
    return plain || perRow ? "" : "one scale and bias per normalised element, or both of one rank-3 shape";
}

const std::vector<Row>& kernelTable() {
    const Types common{Float32, Float16};
    const Types all{Float32, Float16, BFloat16, Float64};
    static const std::vector<Row> table{
        {ops::layerNorm, {common}, {all, cudaNormWeights}},
        {ops::gelu, {common}, {all}},
        {ops::msGelu, {common}, {all}},
        {ops::biasAdd, {}, {common}},
        {ops::qOrderedGelu, {}, {{Int8}, countIsMultipleOfFour}},
    };
    return table;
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
        return node.domain.empty() ? "" : std::format("{} is not a standard ONNX operator", node.op);
    if (row == table.end())
        return "";
    const Kernel& kernel = target == Target::OrtCpu ? row->cpu : row->cuda;
    if (kernel.types.empty())
        return std::format("{} has no {} kernel", nameOf(target), node.op);
    if (!std::ranges::contains(kernel.types, inputs[0]->type))
        return std::format("{} has no {} kernel for {}", nameOf(target), node.op, nameOf(inputs[0]->type));
    const std::string need = kernel.limit ? kernel.limit(node, inputs) : "";
    return need.empty() ? "" : std::format("the {} kernel of {} needs {}", node.op, nameOf(target), need);
}

} // namespace fuselens
