#include "core/fuse/match/views.h"

#include <algorithm>
#include <span>

namespace fuselens {
namespace {

constexpr std::size_t longestChain = 10;

/// The input that a node rearranges or scales, and the factor.
std::optional<std::pair<ValueId, double>> viewedInput(const Model& model, const Node& node, bool throughFactors) {
    if (node.opset < 7 || node.hasReferences() || !node.input(0))
        return {};
    if (model.isPassThrough(node) || model.operatorOf(node).has(trait::keepsOrder) || node.is("Transpose") ||
        node.is("Expand"))
        return std::pair{node.input(0), 1.0};
    if (!throughFactors || !node.input(1) || (!node.is("Mul") && !node.is("Div")))
        return {};
    if (const auto number = model[node.input(1)].facts.number())
        return std::pair{node.input(0), node.op == "Mul" ? *number : 1 / *number};
    if (const auto number = model[node.input(0)].facts.number(); number && node.op == "Mul")
        return std::pair{node.input(1), *number};
    return {};
}

std::optional<ElementOrder> orderAfter(const Model& model, const Node& node, const ElementOrder& order) {
    if (!node.is("Transpose") && !node.is("Expand"))
        return order;
    const Shape& input = *model[node.input(0)].facts.shape;
    if (node.op == "Expand")
        return order.expanded(input, *model[node.outputs.front()].facts.shape);
    return permutationOf(node, input.size()).and_then([&](const Integers& permutation) {
        return order.transposed(input, permutation);
    });
}

} // namespace

ElementOrder::ElementOrder(const Shape& shape) : ElementOrder(std::vector<Runs>{Runs{{product(shape), 1}}}) {}

ElementOrder::ElementOrder(const std::vector<Runs>& axes) {
    for (const Run& run : axes | std::views::join)
        if (run.length == 1)
            continue;
        else if (!runs_.empty() && runs_.back().stride == run.length * run.stride)
            runs_.back() = {runs_.back().length * run.length, run.stride};
        else
            runs_.push_back(run);
}

std::optional<std::vector<ElementOrder::Runs>> ElementOrder::byAxis(const Shape& shape) const {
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

std::optional<ElementOrder> ElementOrder::transposed(const Shape& shape, const Integers& permutation) const {
    return byAxis(shape).transform([&](const auto& axes) { return ElementOrder(permuted(axes, permutation)); });
}

std::optional<ElementOrder> ElementOrder::expanded(Shape from, const Shape& to) const {
    if (from.size() > to.size())
        return {};
    from.insert(from.begin(), to.size() - from.size(), 1);
    auto axes = byAxis(from);
    for (std::size_t axis = 0; axes && axis < to.size(); ++axis)
        if (from[axis] == 1)
            (*axes)[axis] = {{to[axis], 0}};
        else if (from[axis] != to[axis])
            return {};
    return axes ? std::optional(ElementOrder(*axes)) : std::nullopt;
}

bool ElementOrder::isStraight() const {
    const auto moving = std::span(runs_).subspan(!runs_.empty() && runs_.front().stride == 0 ? 1 : 0);
    return moving.empty() || (moving.size() == 1 && moving.front().stride == 1);
}

std::optional<Integers> ElementOrder::permutation(const Shape& from, const Shape& to) const {
    Integers ones;
    std::vector<std::pair<std::int64_t, Dim>> strides;
    for (const auto [axis, size] : std::views::enumerate(from))
        if (size == 1)
            ones.push_back(axis);
        else
            strides.emplace_back(axis, product({from.begin() + axis + 1, from.end()}));
    Integers axes;
    for (const Run& run : runs_) {
        const auto first = std::ranges::find_if(
            strides, [&](const auto& entry) { return from[entry.first] * entry.second == run.length * run.stride; });
        const auto last = std::ranges::find(first, strides.end(), run.stride, &std::pair<std::int64_t, Dim>::second);
        if (last == strides.end())
            return {};
        axes.append_range(std::ranges::subrange(first, last + 1) | std::views::keys);
    }
    if (axes.size() != strides.size())
        return {};
    for (std::size_t place = 0; const std::int64_t axis : ones) {
        while (place < axes.size() && (place >= to.size() || to[place] != 1))
            ++place;
        axes.insert(axes.begin() + place++, axis);
    }
    return axes;
}

std::int64_t ElementOrder::repeats() const {
    const auto still = std::ranges::find(runs_, Dim(0), &Run::stride);
    return still == runs_.end() ? 1 : still->length.value().value_or(1);
}

std::vector<View> viewsBehind(const Model& model, ValueId value, bool throughFactors) {
    std::vector<View> views;
    std::vector<NodeId> nodes;
    double factor = 1;
    for (ValueId source = value; model[source].facts.shape;) {
        std::optional<ElementOrder> order(*model[source].facts.shape);
        for (const NodeId id : nodes | std::views::reverse)
            order = order ? orderAfter(model, model[id], *order) : std::nullopt;
        if (order)
            views.push_back({source, *order, factor, nodes});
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

const View* sourceArranged(const Model& model, const std::vector<View>& views, const Arrangement& wanted) {
    const View* best = nullptr;
    bool isExact = false;
    const Dim count = product(wanted.shape);
    for (const View& view : views) {
        const Shape& shape = *model[view.source].facts.shape;
        if (shape != wanted.shape && (isExact || !constantTarget(shape, wanted.shape) || product(shape) != count))
            continue;
        const auto order = view.order.transposed(wanted.split, wanted.permutation);
        if (order && order->isStraight() && order->repeats() * count == product(wanted.split)) {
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

std::optional<Integers> addedAxes(const Shape& shorter, const Shape& longer) {
    Integers axes;
    auto next = shorter.begin();
    for (const auto [axis, size] : std::views::enumerate(longer))
        if (next != shorter.end() && *next == size)
            ++next;
        else if (size == 1)
            axes.push_back(axis);
        else
            return {};
    return next == shorter.end() ? std::optional(axes) : std::nullopt;
}

bool isOneStep(const Shape& from, const Shape& to) {
    return constantTarget(from, to) || addedAxes(from, to) || addedAxes(to, from);
}

Integers inverseOf(const Integers& permutation) {
    Integers inverse(permutation.size());
    for (const auto [place, axis] : std::views::enumerate(permutation))
        inverse[axis] = place;
    return inverse;
}

std::optional<Integers> permutationOf(const Node& transpose, std::size_t rank) {
    Integers reversed(std::from_range, std::views::iota(0Z, static_cast<std::int64_t>(rank)) | std::views::reverse);
    const auto* given = transpose.find<Integers>("perm");
    if (!given)
        return reversed;
    return std::ranges::is_permutation(*given, reversed) ? std::optional(*given) : std::nullopt;
}

} // namespace fuselens
