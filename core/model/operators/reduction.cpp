#include "core/model/operators/reduction.h"

#include "core/model/operators/shape_rules.h"

#include <cmath>

namespace fuselens {

std::optional<Reduction> Reduction::of(const Model& model, const Node& node) {
    const std::int64_t rank = node.input(0) ? model[node.input(0)].facts.rank().value_or(0) : 0;
    const auto axes = axesOf(node, node.input(1) ? &model[node.input(1)].facts : nullptr);
    if (rank == 0 || !axes || (axes->empty() && node.integer("noop_with_empty_axes", 0) != 0))
        return {};
    Reduction reduction{node.op, {}, node.integer("keepdims", 1) != 0};
    for (const std::int64_t axis : axes->empty() ? Integers(std::from_range, std::views::iota(0Z, rank)) : *axes)
        reduction.axes.insert(axis < 0 ? axis + rank : axis);
    return *reduction.axes.begin() >= 0 && *reduction.axes.rbegin() < rank ? std::optional(reduction) : std::nullopt;
}

std::optional<Reduction> Reduction::followedBy(const Reduction& next) const {
    Reduction both = *this;
    for (std::int64_t axis : next.axes) {
        for (const std::int64_t gone : axes)
            axis += !keepsAxes && gone <= axis ? 1 : 0;
        both.axes.insert(axis);
    }
    const bool areNeighbours = *both.axes.rbegin() - *both.axes.begin() + 1 == std::ssize(both.axes);
    return op == next.op && areNeighbours ? std::optional(both) : std::nullopt;
}

std::optional<Reduction> Reduction::asMean(const Facts& input, double count) const {
    Dim size = 1;
    for (const std::int64_t axis : axes)
        size = size * input.shape->at(axis);
    const bool fits =
        std::abs(static_cast<double>(size.value().value_or(0)) / count - 1) <= unitRoundoffOf(ElementType::Float32);
    if (op != "ReduceSum" || input.type != ElementType::Float32 || !fits)
        return {};
    return Reduction{"ReduceMean", axes, keepsAxes};
}

std::optional<Reduction> Reduction::giving(const Shape& from, const Shape& to) const {
    const bool keeps = to.size() == from.size();
    Shape shape;
    for (const auto [axis, size] : std::views::enumerate(from))
        if (keeps || !axes.contains(axis))
            shape.push_back(axes.contains(axis) ? 1 : size);
    return shape == to ? std::optional(Reduction{op, axes, keeps}) : std::nullopt;
}

} // namespace fuselens
