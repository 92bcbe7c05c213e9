// The arithmetic and the Convs are both brought into the form ⌊(n + offset) / divisor⌋ of one size n, and compared.
//
// Example: (n / 2 - 3) / 2 + 1 is ⌊(n - 2) / 4⌋ from n = 6 on. Two Convs of stride 2, with kernels of 4 and 2, give the
// same, and fail for a smaller n.
#include "core/fuse/match/conv_size.h"

#include "core/fuse/match/views.h"
#include "core/model/graph/order.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace fuselens {
namespace {

/// The function ⌊(n + offset) / divisor⌋ of a size n.
struct Stairs {
    /// No number here gets larger, so that no product overflows.
    static constexpr std::int64_t limit = 1 << 24;

    std::int64_t offset = 0;
    std::int64_t divisor = 1;

    /// This function, plus `addend`, divided by `by`.
    std::optional<Stairs> then(std::int64_t addend, std::int64_t by) const {
        if (addend < -limit || addend > limit || by < 1 || by > limit || std::abs(offset) > limit || divisor > limit)
            return {};
        return Stairs{offset + addend * divisor, divisor * by};
    }
    bool operator==(const Stairs&) const = default;
};

struct SizeFormula {
    /// The value that holds n.
    ValueId base;
    Stairs stairs;
    /// From this n on, no dividend is negative. Below it, Div rounds up and the stairs do not hold.
    std::int64_t holdsFrom = 0;
    std::vector<NodeId> nodes;
};

std::optional<std::int64_t> wholeNumberIn(const Model& model, ValueId id) {
    const auto numbers = id ? model[id].facts.integers() : std::nullopt;
    return numbers && numbers->size() == 1 && numbers->front() != INT64_MIN ? std::optional(numbers->front())
                                                                            : std::nullopt;
}

/// The input that a node shifts or divides by a constant, or reshapes.
ValueId variableInput(const Model& model, const Node& node) {
    if (node.is("Add") && wholeNumberIn(model, node.input(0)))
        return node.input(1);
    const bool isStep = (node.is("Add") || node.is("Sub") || node.is("Div")) && wholeNumberIn(model, node.input(1));
    return isStep || model.operatorOf(node).has(trait::keepsOrder) ? node.input(0) : ValueId();
}

std::optional<SizeFormula> formulaOf(const Model& model, ValueId size) {
    const std::vector<ValueId> chain = chainBehind(model, size, 24, [&](const Node& node) {
        return node.graph == model[size].graph ? variableInput(model, node) : ValueId();
    });
    SizeFormula formula{.base = chain.back()};
    for (const ValueId id : chain | std::views::reverse | std::views::drop(1)) {
        const Node& node = *model.producerOf(id);
        formula.nodes.push_back(model[id].producer);
        if (model.operatorOf(node).has(trait::keepsOrder))
            continue;
        const std::int64_t number =
            *wholeNumberIn(model, node.input(variableInput(model, node) == node.input(0) ? 1 : 0));
        if (node.is("Div"))
            formula.holdsFrom = std::max(formula.holdsFrom, -formula.stairs.offset);
        const std::int64_t addend = node.is("Sub") ? -number : number;
        const auto next = node.is("Div") ? formula.stairs.then(0, number) : formula.stairs.then(addend, 1);
        if (!next)
            return {};
        formula.stairs = *next;
    }
    return formula;
}

/// A tensor that has an axis whose size is a known function of n.
struct Shortened {
    ValueId tensor;
    Dim size;
    Stairs stairs;
    /// The nodes that lead to it from a tensor whose axis has the size n.
    std::vector<NodeId> nodes;
};

std::optional<Stairs> afterConv(const Model& model, const Node& conv, std::size_t axis, const Stairs& before) {
    const auto weights = conv.input(1) ? model[conv.input(1)].facts.sizes() : std::nullopt;
    if (!weights || axis < 2 || axis >= weights->size() || conv.hasReferences())
        return {};
    const std::size_t axes = weights->size() - 2;
    const auto setting = [&](const char* name) {
        const auto* list = conv.find<Integers>(name);
        return list && list->size() == axes ? (*list)[axis - 2] : 1;
    };
    const auto pads = explicitPadding(conv, 2 * axes);
    const Dim span = Dim(setting("dilations")) * ((*weights)[axis] - 1) + 1;
    const auto addend =
        pads ? (Dim((*pads)[axis - 2]) + (*pads)[axis - 2 + axes] - span + setting("strides")).value() : std::nullopt;
    return addend ? before.then(*addend, setting("strides")) : std::nullopt;
}

/// What a reader of the tensor makes of the axis.
std::vector<Shortened> followReader(const Model& model, const Shortened& from, Use use) {
    const Node& node = model[use.node];
    const ValueId result = node.output(0);
    if (!result || node.graph != model[from.tensor].graph || !model[result].facts.shape)
        return {};
    const Shape& before = *model[from.tensor].facts.shape;
    const Shape& after = *model[result].facts.shape;
    std::vector<NodeId> nodes = from.nodes;
    nodes.push_back(use.node);
    if (std::ranges::contains(after, from.size))
        return {{result, from.size, from.stairs, nodes}};
    std::vector<Shortened> found;
    for (std::size_t axis = 0; node.is("Conv") && use.input == 0 && axis < std::min(before.size(), after.size());
         ++axis)
        if (const auto stairs = before[axis] == from.size ? afterConv(model, node, axis, from.stairs) : std::nullopt)
            found.push_back({result, after[axis], *stairs, nodes});
    return found;
}

/// The tensors that have an axis of the size in `base`: the one that it was read from, and the graph's inputs.
std::vector<Shortened> tensorsOfSize(const Model& model, ValueId base) {
    const auto& elements = model[base].facts.elements;
    std::vector tensors{chainBehind(model, base, 4, [&](const Node& node) {
                            return model[node.outputs.front()].facts.elements ? node.input(0) : ValueId();
                        }).back()};
    tensors.append_range(model[model[base].graph].inputs | std::views::take(16));
    std::vector<Shortened> found;
    for (const ValueId id : tensors)
        if (const auto& shape = model[id].facts.shape; elements && elements->size() == 1 && shape &&
                                                       !elements->front().value() &&
                                                       std::ranges::contains(*shape, elements->front()))
            found.push_back({id, elements->front()});
    return found;
}

/// Whether one more reader of the tensor keeps no runtime from merging the nodes around it.
bool isKeptAnyway(const Model& model, ValueId tensor) {
    const std::vector<Use>& uses = model.usesOf(tensor);
    return uses.size() != 1 || model[tensor].outputCount > 0 ||
           model.operatorOf(model[uses.front().node]).has(trait::rearranges);
}

} // namespace

std::optional<ConvSize> ConvSize::of(const Model& model, ValueId size) {
    constexpr std::size_t mostTensors = 128;
    const auto formula = model[size].facts.type == ElementType::Int64 && model[size].facts.elements &&
                                 model[size].facts.elements->size() == 1
                             ? formulaOf(model, size)
                             : std::nullopt;
    // A Conv fails unless its result has a size of 1 or more, which must rule out each n below `holdsFrom`.
    if (!formula || formula->stairs.divisor < 2 ||
        formula->stairs.divisor - formula->stairs.offset < formula->holdsFrom)
        return {};
    std::vector<Shortened> open = tensorsOfSize(model, formula->base);
    std::set<std::pair<ValueId, std::uint64_t>> seen;
    for (std::size_t next = 0; next < std::min(open.size(), mostTensors); ++next) {
        Shortened here = open[next];
        if (model[here.tensor].graph != model[size].graph || !seen.insert({here.tensor, here.size.hash()}).second)
            continue;
        if (here.stairs == formula->stairs && isKeptAnyway(model, here.tensor) &&
            !isComputedFrom(model, here.tensor, model[size].producer)) {
            here.nodes.append_range(formula->nodes);
            return ConvSize{here.tensor, here.size, here.nodes};
        }
        for (const Use use : model.usesOf(here.tensor) | std::views::take(16))
            open.append_range(followReader(model, here, use));
    }
    return {};
}

} // namespace fuselens
