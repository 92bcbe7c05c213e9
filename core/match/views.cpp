#include "core/match/views.h"

#include <algorithm>
#include <span>

namespace fuselens {
namespace {

constexpr std::size_t longestChain = 10;

/// The input that a node rearranges or scales, and the factor.
std::optional<std::pair<ValueId, double>> viewedInput(const Model& model, const Node& node, bool throughFactors) {
    if (!node.domain.empty() || node.opset < 7 || node.hasReferences() || !node.input(0))
        return {};
    constexpr std::array views{"Reshape", "Transpose", "Unsqueeze", "Squeeze", "Flatten", "Expand"};
    if (model.passesOn(node) || std::ranges::contains(views, node.op))
        return std::pair{node.input(0), 1.0};
    if (!throughFactors || !node.input(1) || (node.op != "Mul" && node.op != "Div"))
        return {};
    if (const auto number = model[node.input(1)].facts.number())
        return std::pair{node.input(0), node.op == "Mul" ? *number : 1 / *number};
    if (const auto number = model[node.input(0)].facts.number(); number && node.op == "Mul")
        return std::pair{node.input(1), *number};
    return {};
}

std::optional<Walk> after(const Model& model, const Node& node, const Walk& walk) {
    if (node.op != "Transpose" && node.op != "Expand")
        return walk;
    const Shape& input = *model[node.input(0)].facts.shape;
    if (node.op == "Expand")
        return walk.expanded(input, *model[node.outputs.front()].facts.shape);
    return permutationOf(node, input.size()).and_then([&](const Integers& permutation) {
        return walk.transposed(input, permutation);
    });
}

} // namespace

Walk::Walk(const Shape& shape) : Walk(std::vector<Runs>{Runs{{product(shape), 1}}}) {}

Walk::Walk(const std::vector<Runs>& axes) {
    for (const Run& run : axes | std::views::join)
        if (run.length == 1)
            continue;
        else if (!runs_.empty() && runs_.back().stride == run.length * run.stride)
            runs_.back() = {runs_.back().length * run.length, run.stride};
        else
            runs_.push_back(run);
}

std::optional<std::vector<Walk::Runs>> Walk::byAxis(const Shape& shape) const {
    std::vector<Runs> axes(shape.size());
    Runs left = runs_;
    for (std::size_t axis = shape.size(); axis-- > 0;)
        for (Dim needed = shape[axis]; needed != 1;) {
            if (left.empty() || needed == 0)
                return {};
            const Run run = left.back();
            if (const auto rest = exactQuotient(needed, run.length)) {
                axes[axis].insert(axes[axis].begin(), run);
                left.pop_back();
                needed = *rest;
            } else if (const auto outer = exactQuotient(run.length, needed)) {
                axes[axis].insert(axes[axis].begin(), {needed, run.stride});
                left.back() = {*outer, run.stride * needed};
                needed = 1;
            } else {
                return {};
            }
        }
    return left.empty() ? std::optional(std::move(axes)) : std::nullopt;
}

std::optional<Walk> Walk::transposed(const Shape& shape, const Integers& permutation) const {
    return byAxis(shape).transform([&](const std::vector<Runs>& axes) {
        return Walk(permutation | std::views::transform([&](std::int64_t axis) { return axes[axis]; }) |
                    std::ranges::to<std::vector>());
    });
}

std::optional<Walk> Walk::expanded(Shape from, const Shape& to) const {
    if (from.size() > to.size())
        return {};
    from.insert(from.begin(), to.size() - from.size(), 1);
    auto axes = byAxis(from);
    for (std::size_t axis = 0; axes && axis < to.size(); ++axis)
        if (from[axis] == 1)
            (*axes)[axis] = {{to[axis], 0}};
        else if (from[axis] != to[axis])
            return {};
    return axes ? std::optional(Walk(*axes)) : std::nullopt;
}

bool Walk::isStraight() const {
    const auto moving = std::span(runs_).subspan(!runs_.empty() && runs_.front().stride == 0 ? 1 : 0);
    return moving.empty() || (moving.size() == 1 && moving.front().stride == 1);
}

std::int64_t Walk::repeats() const {
    const auto still = std::ranges::find(runs_, Dim(0), &Run::stride);
    return still == runs_.end() ? 1 : still->length.value().value_or(1);
}

std::vector<View> viewsBehind(const Model& model, ValueId value, bool throughFactors) {
    std::vector<View> views;
    std::vector<NodeId> nodes;
    double factor = 1;
    for (ValueId source = value; model[source].facts.shape;) {
        std::optional<Walk> walk(*model[source].facts.shape);
        for (const NodeId id : nodes | std::views::reverse)
            walk = walk ? after(model, model[id], *walk) : std::nullopt;
        if (walk)
            views.push_back({source, *walk, factor, nodes});
        const Node* node = model[source].graph == model[value].graph ? model.producerOf(source) : nullptr;
        const auto input =
            node && nodes.size() < longestChain ? viewedInput(model, *node, throughFactors) : std::nullopt;
        if (!input)
            break;
        nodes.push_back(model[source].producer);
        source = input->first;
        factor *= input->second;
    }
    return views;
}

std::optional<Walk> walkBetween(const Model& model, ValueId source, ValueId value) {
    const std::vector<View> views = viewsBehind(model, value);
    const auto found = std::ranges::find(views, source, &View::source);
    return found == views.end() ? std::nullopt : std::optional(found->walk);
}

const View* sourceArranged(const Model& model, const std::vector<View>& views, const Arrangement& wanted) {
    const View* best = nullptr;
    bool isExact = false;
    for (const View& view : views) {
        const Shape& shape = *model[view.source].facts.shape;
        const auto walk = view.walk.transposed(wanted.split, wanted.permutation);
        if (!walk || !walk->isStraight() || product(shape) != product(wanted.shape) ||
            walk->repeats() * product(shape) != product(wanted.split))
            continue;
        if (shape == wanted.shape || (!isExact && constantTarget(shape, wanted.shape))) {
            best = &view;
            isExact = shape == wanted.shape;
        }
    }
    return best;
}

std::optional<Integers> constantTarget(const Shape& from, const Shape& to) {
    Integers target;
    for (const auto [axis, size] : std::views::enumerate(to))
        target.push_back(size.value().value_or(axis < std::ssize(from) && from[axis] == size ? 0 : -1));
    const bool isEmpty = std::ranges::contains(from, 0) || std::ranges::contains(to, 0);
    if (isEmpty || std::ranges::count(target, -1) > 1)
        return {};
    // A -1 has no answer beside a size of 0.
    const auto copiesZero = [&](const auto& entry) { return get<0>(entry) == 0 && !get<1>(entry).isAtLeast(1); };
    const bool mayFail = std::ranges::contains(target, -1) && mayBeEmpty(from) &&
                         std::ranges::any_of(std::views::zip(target, to), copiesZero);
    return mayFail ? std::nullopt : std::optional(target);
}

std::optional<Integers> permutationOf(const Node& transpose, std::size_t rank) {
    Integers reversed(std::from_range, std::views::iota(0Z, static_cast<std::int64_t>(rank)) | std::views::reverse);
    const auto* given = transpose.find<Integers>("perm");
    if (!given)
        return reversed;
    return std::ranges::is_permutation(*given, reversed) ? std::optional(*given) : std::nullopt;
}

} // namespace fuselens
