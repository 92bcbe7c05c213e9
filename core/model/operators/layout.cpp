// The entries of operators that rearrange a tensor, or make one of a given shape.
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace fuselens::shapes {
namespace {

/// Makes the output a reshaped view of the first input.
void view(Call& call, std::optional<Shape> shape) {
    const Facts& input = call.in(0);
    Facts& output =
        call.out() = {.type = input.type, .shape = std::move(shape), .elements = input.elements, .fill = input.fill};
    if (const auto sizes = output.sizes(); sizes && input.constant && elementCount(*sizes) == input.constant->count())
        output.constant = input.constant->reshaped(*sizes);
}

/// The elements of a shape tensor; unknown ones if only its length is known.
std::optional<Shape> shapeElements(const Facts& facts) {
    if (facts.elements)
        return facts.elements;
    const auto sizes = facts.sizes();
    if (!sizes || sizes->size() != 1 || sizes->front() > Facts::elementLimit)
        return {};
    Shape elements;
    while (std::ssize(elements) < sizes->front())
        elements.push_back(Dim::unknownInteger());
    return elements;
}

/// The one size that is left in a Reshape of `input` whose other sizes are `others`.
Dim remainingSize(Shape input, const Shape& others) {
    Dim divisor = 1;
    for (const Dim& dim : others)
        if (const auto same = std::ranges::find(input, dim); same != input.end())
            input.erase(same);
        else
            divisor = divisor * dim;
    return Dim::wholeQuotient(product(input), divisor);
}

/// The size that an entry of a Reshape's target gives, if the entry alone tells. A 0 copies the input's size.
std::optional<Dim> sizeFromEntry(const Call& call, const Dim& entry, std::size_t axis) {
    const auto& input = call.in(0).shape;
    const bool zeroCopies = call.node.integer("allowzero", 0) == 0;
    if (entry == 0 && zeroCopies)
        return input ? input->at(axis) : Dim::unknownSize();
    if (!entry.isAtLeast(0))
        return entry == -1 ? std::nullopt : std::optional(Dim::unknownSize()); // it may be -1 at run time
    if (entry.isAtLeast(1) || !zeroCopies || (input && (axis >= input->size() || (*input)[axis] == entry)))
        return entry;
    return {};
}

void reshape(Call& call) {
    const auto& input = call.in(0).shape;
    const auto target = shapeElements(call.in(1));
    if (!target) {
        view(call, {});
        return;
    }
    const bool hasElements = input && !mayBeEmpty(*input);
    const auto minusOne = std::ranges::find(*target, -1);
    Shape shape;
    std::vector<std::size_t> unresolved;
    for (const auto [axis, entry] : std::views::enumerate(*target)) {
        auto size = sizeFromEntry(call, entry, axis);
        if (!size) {
            unresolved.push_back(axis);
            size = input && entry != -1 ? Dim::sizeFrom("reshape", {entry, (*input)[axis]}) : Dim::unknownSize();
        }
        // A -1 cannot be resolved beside a size of 0, so the other sizes are at least 1.
        shape.push_back(size->withLowerBound(hasElements || (minusOne != target->end() && entry != -1) ? 1 : 0));
    }
    if (minusOne != target->end())
        unresolved = {static_cast<std::size_t>(minusOne - target->begin())};
    if (input && unresolved.size() == 1) {
        Shape others = shape;
        others.erase(others.begin() + unresolved.front());
        if (!mayBeEmpty(others))
            shape[unresolved.front()] = remainingSize(*input, others).withLowerBound(hasElements ? 1 : 0);
    }
    // Windowed attention splits [batch·windows, …] with a Div, which must be exact for the Reshape to succeed.
    if (hasElements && unresolved.empty() && !input->empty() && shape.size() == input->size() + 1 &&
        !shape[1].value() && shape[0] == input->front() / shape[1] &&
        std::ranges::equal(shape | std::views::drop(2), *input | std::views::drop(1)))
        shape[0] = Dim::wholeQuotient(input->front(), shape[1]).withLowerBound(1);
    view(call, shape);
}

void flatten(Call& call) {
    const auto& input = call.in(0).shape;
    if (!input) {
        view(call, unknownShape(2));
        return;
    }
    const std::int64_t axis = call.node.integer("axis", 1);
    const auto cut = input->begin() + (axis == std::ssize(*input) ? axis : axisIndex(axis, input->size()));
    view(call, Shape{product({input->begin(), cut}), product({cut, input->end()})});
}

std::set<std::size_t> axisIndexes(const Integers& axes, std::size_t rank) {
    std::set<std::size_t> indexes;
    for (const std::int64_t axis : axes)
        indexes.insert(axisIndex(axis, rank));
    return indexes;
}

void unsqueeze(Call& call) {
    auto shape = call.in(0).shape;
    const auto axes = call.axes();
    if (shape && axes)
        for (const std::size_t axis : axisIndexes(*axes, shape->size() + axes->size()))
            shape->insert(shape->begin() + axisIndex(axis, shape->size() + 1), 1);
    view(call, axes ? shape : std::nullopt);
}

void squeeze(Call& call) {
    auto shape = call.in(0).shape;
    const auto axes = call.axes();
    if (!shape || !axes || (axes->empty() && (call.has(1) || !call.in(0).sizes())))
        shape.reset();
    else if (axes->empty())
        std::erase(*shape, 1);
    else
        for (const std::size_t axis : axisIndexes(*axes, shape->size()) | std::views::reverse)
            shape->erase(shape->begin() + axis);
    view(call, shape);
}

void transpose(Call& call) {
    likeInput(call);
    call.out().fill = call.in(0).fill;
    const auto& input = call.in(0).shape;
    if (const auto* permutation = call.node.find<Integers>("perm")) {
        call.out().shape.emplace();
        for (const std::int64_t axis : *permutation)
            call.out().shape->push_back(input ? input->at(axis) : Dim::unknownSize());
    } else if (input) {
        std::ranges::reverse(*call.out().shape);
    }
}

/// The elements of a shape tensor that an operator uses as sizes, which shows that they are not negative.
std::optional<Shape> sizesIn(const Facts& facts) {
    auto shape = shapeElements(facts);
    if (shape)
        for (Dim& dim : *shape)
            dim = dim.followsFromSizes() && dim.value().value_or(0) >= 0 ? dim.withLowerBound(0)
                                                                         : Dim::unknownSize(dim.least().value_or(0));
    return shape;
}

void expand(Call& call) {
    call.out() = {.type = call.in(0).type, .fill = call.in(0).uniform()};
    if (const auto target = sizesIn(call.in(1)); target && call.in(0).shape)
        call.out().shape = broadcastShapes(*call.in(0).shape, *target);
}

void tile(Call& call) {
    call.out().type = call.in(0).type;
    if (const auto repeats = sizesIn(call.in(1)); repeats && call.in(0).rank() == std::ssize(*repeats))
        call.out().shape.emplace(std::from_range,
                                 std::views::zip_transform(std::multiplies(), *call.in(0).shape, *repeats));
}

void pad(Call& call) {
    likeInput(call);
    auto& shape = call.out().shape;
    if (!shape)
        return;
    const auto pads = call.list("pads", 1);
    const auto axes =
        call.has(3) ? call.in(3).integers() : Integers(std::from_range, std::views::iota(0Z, std::ssize(*shape)));
    if (!axes) {
        shape = unknownShape(shape->size());
        return;
    }
    for (const auto [i, axis] : std::views::enumerate(*axes)) {
        Dim& size = (*shape)[axisIndex(axis, shape->size())];
        size = pads && pads->size() == 2 * axes->size() ? size + (*pads)[i] + (*pads)[i + axes->size()]
                                                        : Dim::unknownSize();
        if (!size.isAtLeast(0) || !size.followsFromSizes())
            size = Dim::sizeFrom("pad", {size}, size.least().value_or(0));
    }
}

void constantOfShape(Call& call) {
    const auto* given = call.node.find<TensorPtr>("value");
    const Facts fill = Facts::of(given ? *given : Tensor::of(ElementType::Float32, {1}, {0}));
    Facts& output = call.out() = {.type = fill.type, .shape = sizesIn(call.in(0)), .fill = fill.number()};
    const auto count = output.sizes().and_then(elementCount);
    if (!count || *count > Facts::elementLimit || !fill.number())
        return;
    if (fill.elements)
        output.elements.emplace(*count, fill.elements->front());
    else if (isFloating(fill.type))
        output.constant = Tensor::of(fill.type, *output.sizes(), std::vector(*count, *fill.number()));
}

void range(Call& call) {
    Facts& output = call.out() = {.type = call.in(0).type, .shape = unknownShape(1)};
    const auto wholeNumber = [&](std::size_t input) {
        const double number = call.in(input).number().value_or(NAN);
        return number == std::floor(number) && std::abs(number) < 1 << 23 ? number : NAN;
    };
    if (const double count = std::ceil((wholeNumber(1) - wholeNumber(0)) / wholeNumber(2)); std::isfinite(count)) {
        output.shape = Shape{std::max(static_cast<std::int64_t>(count), 0Z)};
        return;
    }
    const auto& start = call.in(0).elements;
    const auto& limit = call.in(1).elements;
    if (!start || !limit || call.in(2).number() != 1)
        return;
    const Dim length = limit->at(0) - start->at(0);
    if (length.isAtLeast(0))
        output.shape = Shape{length};
    else
        output.shape = Shape{length.value() ? 0 : Dim::sizeFrom("range", {length})};
}

const BuiltIn<Operator> layoutOperators([] {
    using namespace trait;
    return std::vector<Operator>{
        {"Reshape", reshape, keepsOrder},
        {"Flatten", flatten, keepsOrder},
        {"Unsqueeze", unsqueeze, keepsOrder, 13},
        {"Squeeze", squeeze, keepsOrder, 13},
        {"Transpose", transpose, permutes},
        {"Expand", expand, copiesElements, 8},
        {"Tile", tile, copiesElements},
        {"Pad", pad, computesNothing},
        {.name = "Range", .shapeRule = range, .opset = 11},
        {"ConstantOfShape", constantOfShape, computesNothing},
    };
});

} // namespace
} // namespace fuselens::shapes
