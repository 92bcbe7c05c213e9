// The rewrites of lowering.h that replace a newer feature of Pad, Resize, Gemm and a few others by extra nodes.
#include "core/files/convert/lowering.h"
#include "core/files/opset_changes.h"
#include "core/model/operators/formula.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/source_protos.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

/// Expands a list that covers only `axes` to all axes, taking the missing entries from `rest`. `runs` is the number of
/// entries per axis, which is 2 for pads.
ValueId forAllAxes(Formula& f, ValueId list, const Integers& axes, ValueId rest, std::int64_t runs = 1) {
    const std::int64_t rank = f.rank(f.in(0));
    Integers picks(std::from_range, std::views::iota(0Z, runs * rank));
    for (std::int64_t run = 0; run < runs; ++run)
        for (const auto [index, axis] : std::views::enumerate(axes))
            picks[run * rank + shapes::axisIndex(axis, rank)] = runs * rank + run * std::ssize(axes) + index;
    const TensorPtr own = f.facts(list).tensor();
    const TensorPtr others = f.facts(rest).tensor();
    if (!own || !others || !own->isReadable())
        return f("Gather", {f.concat({rest, list}, 0), f.ints(picks)});
    std::vector<double> all = others->numbers();
    all.append_range(own->numbers());
    const auto pick = [&](std::int64_t index) { return all.at(index); };
    return f.constant(Tensor::of(own->type, {runs * rank}, {std::from_range, picks | std::views::transform(pick)}));
}

bool hasElements(const Formula& f, ValueId list) {
    return list && f.facts(list).shape != Shape{0};
}

Definition padWithoutAxes(Formula& f) {
    const auto axes = f.facts(f.in(3)).integers();
    if (!axes)
        throw Error("its input {} must be a constant there", quote("axes"));
    const ValueId pads = forAllAxes(f, f.required(1), *axes, f.ints(Integers(2 * f.rank(f.in(0)))), 2);
    return f.giving({f("Pad", {f.in(0), pads, f.in(2)}, f.node.attributes)});
}

Definition resizeWithoutAxes(Formula& f) {
    if (f.node.text("keep_aspect_ratio_policy", "stretch") != "stretch")
        throw Error("it has no attribute {} there", quote("keep_aspect_ratio_policy"));
    const Integers& axes = *f.node.find<Integers>("axes");
    const std::int64_t rank = f.rank(f.in(0));
    Node step = withAttribute(f.copyOfNode(), "axes", {});
    if (hasElements(f, f.in(1))) {
        std::vector<double> whole(rank, 0);
        whole.resize(2 * rank, 1);
        step.inputs[1] =
            forAllAxes(f, f.in(1), axes, f.constant(Tensor::of(f.facts(f.in(1)).type, {2 * rank}, whole)), 2);
    }
    if (hasElements(f, f.in(3)))
        step.inputs[3] = forAllAxes(f, f.in(3), axes, f("Shape", {f.in(0)}));
    else
        step.inputs.at(2) = forAllAxes(
            f, f.required(2), axes, f.constant(Tensor::of(ElementType::Float32, {rank}, std::vector<double>(rank, 1))));
    return f.giving(f.add(step, 1));
}

/// The scales of a Resize, as given or as computed from its sizes. Empty if they are known only at run time.
std::vector<double> scalesOfResize(Formula& f) {
    if (f.node.opset < 11 || !hasElements(f, f.in(3))) {
        const TensorPtr given = f.facts(f.required(f.node.opset < 11 ? 1 : 2)).constant;
        return given && given->isReadable() ? given->numbers() : std::vector<double>();
    }
    std::vector<double> scales;
    const Shape sizes = f.facts(f.in(3)).elements.value_or(Shape());
    for (const auto& [to, from] : std::views::zip(sizes, f.facts(f.in(0)).shape.value_or(Shape()))) {
        const auto times = exactQuotient(to, from).and_then(&Dim::value);
        if (!times)
            throw Error("it has scales and no sizes there, and these are no whole multiples of its input's");
        scales.push_back(static_cast<double>(*times));
    }
    if (scales.empty())
        throw Error("it has scales and no sizes there");
    return scales;
}

/// Whether the node samples as Resize-10 does. That version divides an output coordinate by the scale, and rounds down
/// when enlarging and up when shrinking.
bool resizesAsBefore11(const Node& node, const std::vector<double>& scales) {
    const std::string transform = node.text("coordinate_transformation_mode", "half_pixel");
    if (node.text("mode", "nearest") != "nearest")
        return node.text("mode", "") == "linear" && transform == "asymmetric" && node.integer("antialias", 0) == 0;
    const std::string rounding = node.text("nearest_mode", "round_prefer_floor");
    const auto all = [&](const auto& holds) { return !scales.empty() && std::ranges::all_of(scales, holds); };
    if (transform == "asymmetric")
        return (rounding == "floor" && all([](double scale) { return scale >= 1; })) ||
               (rounding == "ceil" && all([](double scale) { return scale <= 1; }));
    // With integer scales, rounding to the nearest pixel centre picks the same element.
    return (transform == "half_pixel" || transform == "pytorch_half_pixel") && rounding.starts_with("round") &&
           all([](double scale) { return scale >= 1 && scale == std::floor(scale); });
}

Definition resizeBefore11(Formula& f, int opset) {
    const std::vector<double> scales = scalesOfResize(f);
    if (f.node.opset >= 11 &&
        (!resizesAsBefore11(f.node, scales) || f.node.text("keep_aspect_ratio_policy", "stretch") != "stretch"))
        throw Error("it finds the place of each element in another way there");
    if (opset < 10 && (scales.empty() || std::ranges::min(scales) < 1))
        throw Error("it is an Upsample there, whose scales must be constants of 1 or more");
    Node step{.op = opset < 10 ? "Upsample" : "Resize",
              .inputs = {f.required(0)},
              .attributes = {{"mode", f.node.text("mode", "nearest")}},
              .opset = opset};
    if (opset < 9)
        step.attributes.emplace_back("scales", std::vector<float>(std::from_range, scales));
    else
        step.inputs.push_back(scales.empty()
                                  ? f.required(2)
                                  : f.constant(Tensor::of(ElementType::Float32, {std::ssize(scales)}, scales)));
    return f.giving(f.add(step, 1));
}

/// From opset 29 on, a Gemm takes operands of any rank.
Definition gemmAsMatMul(Formula& f) {
    const auto operand = [&](std::size_t index, const char* flag) {
        Integers order(std::from_range, std::views::iota(0Z, f.rank(f.required(index))));
        if (f.node.integer(flag, 0) == 0 || order.size() < 2)
            return f.in(index);
        std::swap(order.back(), order.end()[-2]);
        return f.transpose(f.in(index), order);
    };
    const auto times = [&](ValueId x, const char* factor) {
        return x && f.node.real(factor, 1) != 1 ? f("Mul", {x, f.node.real(factor, 1)}) : x;
    };
    return f.giving(
        {f.plus(times(f("MatMul", {operand(0, "transA"), operand(1, "transB")}), "alpha"), times(f.in(2), "beta"))});
}

} // namespace

std::optional<Definition> inOlderForm(const Model& model, const Node& node, int opset) try {
    const auto crosses = [&](std::string_view op, int version) {
        return node.is(op) && opset < version && node.opset >= version && !node.hasReferences();
    };
    Formula f(model, node);
    if (crosses("Pad", 18) && node.input(3))
        return padWithoutAxes(f);
    if (crosses("Resize", 18) && node.find<Integers>("axes"))
        return resizeWithoutAxes(f);
    if (crosses("Resize", 11) || crosses("Resize", 10))
        return resizeBefore11(f, opset);
    if (crosses("Gemm", 29) && (f.rank(f.required(0)) != 2 || f.rank(f.required(1)) != 2))
        return gemmAsMatMul(f);
    if ((crosses("GatherND", 29) || crosses("ScatterND", 29)) && f.facts(f.required(1)).type == ElementType::Int32) {
        Node step = f.copyOfNode();
        step.inputs[1] = f.cast(f.in(1), ElementType::Int64);
        return f.giving(f.add(step, 1));
    }
    return {};
} catch (const std::out_of_range&) {
    throw Error("it is malformed");
}

std::optional<Definition> withExplicitPadding(const Model& model, const Node& node, int opset) {
    if (!node.is("AveragePool") || (node.opset < 19) == (opset < 19) || !mayDivideByWholeWindow(model, node))
        return {};
    const Integers& kernel = *node.find<Integers>("kernel_shape");
    const Integers pads = explicitPadding(node, 2 * kernel.size()).value();
    Formula f(model, node);
    std::vector<Formula::Term> before{f.ints({0, 0})};
    std::vector<Formula::Term> after = before;
    for (const auto [axis, width] : std::views::enumerate(kernel)) {
        before.emplace_back(f.ints({pads[axis]}));
        ValueId end = f.ints({pads[axis + kernel.size()]});
        if (node.opset < 19) {
            const ValueId lacking = f("Sub", {f.ints({width - pads[axis]}), f.length(f.in(0), axis + 2)});
            end = f("Where", {f("Less", {end, lacking}), lacking, end});
        }
        after.emplace_back(end);
    }
    before.append_range(after);
    Node step = withAttribute(withAttribute(f.copyOfNode(), "pads", {}), "count_include_pad", {});
    if (node.opset < 19 || std::ranges::count(pads, 0) < std::ssize(pads))
        step.inputs = {f("Pad", {f.in(0), f.vectorOf(before)})};
    return f.giving(f.add(step, 1));
}

} // namespace fuselens
