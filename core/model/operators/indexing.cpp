// The entries of operators that index, slice, split and concatenate. Their shape rules also evaluate shape tensors.
#include "core/model/operators/rows.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <ranges>

namespace fuselens::shapes {
namespace {

/// Python's rule for the bounds of a slice.
std::int64_t clampedIndex(std::int64_t index, std::int64_t size, std::int64_t lowest, std::int64_t highest) {
    return std::clamp(index < 0 ? index + size : index, lowest, std::max(lowest, highest));
}

void shapeOf(Call& call) {
    call.out() = {.type = ElementType::Int64, .shape = unknownShape(1)};
    const auto& shape = call.in(0).shape;
    if (!shape)
        return;
    const std::int64_t rank = std::ssize(*shape);
    const std::int64_t start = clampedIndex(call.node.integer("start", 0), rank, 0, rank);
    const std::int64_t end = clampedIndex(call.node.integer("end", rank), rank, start, rank);
    call.out().shape = Shape{end - start};
    call.out().elements.emplace(shape->begin() + start, shape->begin() + end);
}

void sizeOf(Call& call) {
    call.out() = {.type = ElementType::Int64, .shape = Shape()};
    if (call.in(0).shape)
        call.out().elements = Shape{product(*call.in(0).shape)};
}

void gather(Call& call) {
    const Facts& data = call.in(0);
    const Facts& indices = call.in(1);
    call.out() = {.type = data.type, .fill = data.fill};
    if (!data.shape || !indices.shape)
        return;
    Shape& shape = call.out().shape.emplace(*data.shape);
    const auto at = shape.erase(shape.begin() + axisIndex(call.node.integer("axis", 0), shape.size()));
    shape.insert_range(at, *indices.shape);
    if (const auto picks = indices.integers(); picks && data.elements && data.rank() == 1) {
        call.out().elements.emplace();
        for (const std::int64_t pick : *picks)
            call.out().elements->push_back((*data.elements)[axisIndex(pick, data.elements->size())]);
    }
}

/// ONNX Runtime takes the largest integer as "to the end" also when stepping backward; the specification does not.
bool hasAmbiguousEnd(const Dim& end, const Dim& step) {
    return (end == INT32_MAX || end == INT64_MAX) && !step.isAtLeast(1);
}

Stride knownSlice(std::int64_t size, std::int64_t start, std::int64_t end, std::int64_t step) {
    const std::int64_t first = clampedIndex(start, size, 0, step > 0 ? size : size - 1);
    const std::int64_t last = step > 0 ? clampedIndex(end, size, 0, size) : clampedIndex(end, size, -1, size - 1);
    if (size == 0 || (step > 0 ? last <= first : last >= first))
        return {first, 0, step};
    return {first, (last - first - (step > 0 ? 1 : -1)) / step + 1, step};
}

/// Where a forward slice of an axis of `size` begins or ends.
std::optional<Dim> sliceBound(const Dim& bound, const Dim& size) {
    if (bound.value() >= INT32_MAX)
        return size;
    if (bound.isAtLeast(0))
        return bound == 0 ? 0 : smallerSize(bound, size);
    if (bound.value().value_or(0) <= INT32_MIN)
        return 0;
    if ((bound * -1).isAtLeast(1) && (size + bound).isAtLeast(0))
        return size + bound;
    return {};
}

bool sliceIsNeverEmpty(const Dim& size, const Dim& start, const Dim& end, const Dim& step) {
    if (!size.isAtLeast(1))
        return false;
    if (!step.isAtLeast(1))
        return (step * -1).isAtLeast(1) && start == -1 && end.value().value_or(0) <= -INT32_MAX;
    const auto first = sliceBound(start, size);
    const auto last = sliceBound(end, size);
    return last && (first ? (*last - *first).isAtLeast(1) : last == size && (start * -1).isAtLeast(1));
}

Dim sliceLength(const Dim& size, const Dim& start, const Dim& end, const Dim& step) {
    if (size.value() && start.value() && end.value() && step.value() && step != 0 && !hasAmbiguousEnd(end, step))
        return knownSlice(*size.value(), *start.value(), *end.value(), *step.value()).count;
    const auto first = sliceBound(start, size);
    const auto last = sliceBound(end, size);
    if (step == 1 && first && last && (*last - *first).isAtLeast(0))
        return *last - *first;
    return Dim::sizeFrom("slice", {size, start, end, step}, sliceIsNeverEmpty(size, start, end, step) ? 1 : 0);
}

/// Rows of a constant table that are taken from a dynamic offset, such as a cache's length, are assumed to exist.
bool takesRowsOfTable(const Facts& data, const Dim& start, const Dim& end, const Dim& step) {
    return data.constant && !start.value() && start.followsFromSizes() && start.isAtLeast(0) &&
           (end - start).isAtLeast(1) && step == 1;
}

void slice(Call& call) {
    likeInput(call);
    const Facts& data = call.in(0);
    call.out().fill = data.fill;
    if (!data.shape)
        return;
    Shape& shape = *call.out().shape;
    const auto starts = call.list("starts", 1);
    const auto ends = call.list("ends", 2);
    const auto steps = call.list("steps", 4);
    auto axes = Facts{.elements = call.list("axes", 3)}.integers();
    if (axes && axes->empty())
        axes = starts.transform(
            [](const Shape& s) { return Integers(std::from_range, std::views::iota(0Z, std::ssize(s))); });
    if (!axes) {
        shape = unknownShape(shape.size());
        return;
    }
    for (const auto [i, axis] : std::views::enumerate(*axes)) {
        Dim& size = shape[axisIndex(axis, shape.size())];
        if (!starts || !ends || !steps) {
            size = Dim::unknownSize();
            continue;
        }
        const Dim step = steps->empty() ? 1 : steps->at(i);
        size = sliceLength(size, starts->at(i), ends->at(i), step);
        if (takesRowsOfTable(data, (*starts)[i], (*ends)[i], step))
            size = size.withLowerBound(1);
        if (data.elements && data.rank() == 1 && (*starts)[i].value() && (*ends)[i].value() && size.value()) {
            const Stride stride =
                knownSlice(std::ssize(*data.elements), *(*starts)[i].value(), *(*ends)[i].value(), *step.value());
            call.out().elements.emplace();
            for (std::int64_t k = 0; k < stride.count; ++k)
                call.out().elements->push_back(data.elements->at(stride.first + k * *step.value()));
        }
    }
}

void concat(Call& call) {
    Facts& output = call.out();
    Dim length = 0;
    std::optional<Shape> elements = Shape();
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
        const Facts& part = call.in(i);
        if (output.type == ElementType::Unknown)
            output.type = part.type;
        // Some exporters join an empty vector to tensors of any shape.
        if (part.shape == Shape{0})
            continue;
        if (!output.shape)
            output.shape = part.shape;
        length = length + (part.shape ? (*part.shape)[axisIndex(call.node.integer("axis", 0), part.shape->size())]
                                      : Dim::unknownSize());
        const auto count = part.rank() == 1 ? part.shape->front().value() : std::nullopt;
        if (!elements || !count || *count + std::ssize(*elements) > Facts::elementLimit)
            elements.reset();
        for (std::int64_t k = 0; elements && k < *count; ++k)
            elements->push_back(part.elements ? part.elements->at(k) : Dim::unknownInteger());
    }
    if (output.shape)
        (*output.shape)[axisIndex(call.node.integer("axis", 0), output.shape->size())] = length;
    if (isShapeType(output.type))
        output.elements = elements;
}

/// The size of a part of a Split without sizes. From opset 18 on, the last may be smaller.
Dim equalPart(const Call& call, const Dim& whole, std::int64_t index) {
    const std::int64_t count = std::ssize(call.outputs);
    if (const auto exact = exactQuotient(whole, count))
        return exact->withLowerBound(whole.isAtLeast(1) ? 1 : 0);
    if (!call.node.find<std::int64_t>("num_outputs"))
        return Dim::unknownSize(whole.least().value_or(0));
    const Dim part = (whole + count - 1) / count;
    if (const Dim rest = whole - part * (count - 1); rest.value() > 0)
        return index + 1 < count ? part : rest;
    return Dim::unknownSize();
}

void split(Call& call) {
    const Facts& data = call.in(0);
    const auto sizes = call.list("split", 1);
    std::int64_t offset = 0;
    for (auto [i, output] : std::views::enumerate(call.outputs)) {
        output = {.type = data.type, .shape = data.shape, .fill = data.fill};
        if (!data.shape)
            continue;
        Dim& size = (*output.shape)[axisIndex(call.node.integer("axis", 0), data.shape->size())];
        if (sizes && sizes->empty())
            size = equalPart(call, size, i);
        else
            size = sizes && sizes->at(i).isAtLeast(0) ? sizes->at(i) : Dim::unknownSize();
        if (!data.elements || data.rank() != 1 || !size.value() || offset < 0) {
            offset = -1;
            continue;
        }
        output.elements.emplace();
        for (std::int64_t k = 0; k < *size.value(); ++k)
            output.elements->push_back(data.elements->at(offset++));
    }
}

const BuiltIn<Operator> indexingOperators([] {
    using namespace trait;
    return std::vector<Operator>{
        {"Shape", shapeOf, computesNothing},
        {"Size", sizeOf},
        {"Gather", gather, copiesElements},
        {.name = "Slice", .shapeRule = slice, .traits = copiesElements, .opset = 10, .rowInputs = rows::ofSlice},
        {"Concat", concat, worksAlongAxis | computesNothing},
        {"Split", split, worksAlongAxis | computesNothing},
        {.name = "NonZero", .traits = selects},
        {.name = "Compress", .traits = selects},
        {.name = "Unique", .traits = selects},
        {.name = "Scatter", .successor = {"ScatterElements", 11}},
    };
});

} // namespace
} // namespace fuselens::shapes

namespace fuselens {

Stride Cut::of(std::int64_t size) const {
    return shapes::knownSlice(size, start, end, step);
}

std::optional<std::map<std::size_t, Stride>> stridesOfSlice(const Node& node, const std::vector<const Facts*>& inputs) {
    const std::optional<Cuts> cuts = cutsOfSlice(node, inputs);
    if (!cuts)
        return {};
    std::map<std::size_t, Stride> strides;
    for (const auto& [axis, cut] : *cuts) {
        const auto size = (*inputs[0]->shape)[axis].value();
        if (!size)
            return {};
        strides[axis] = cut.of(*size);
    }
    return strides;
}

std::optional<Cuts> cutsOfSlice(const Node& node, std::vector<const Facts*> inputs) try {
    const shapes::Call call{node, std::move(inputs)};
    const auto list = [&](std::string_view attribute, std::size_t input) {
        return Facts{.elements = call.list(attribute, input)}.integers().value();
    };
    const Integers ends = list("ends", 2);
    const Integers axes = list("axes", 3);
    const Integers steps = list("steps", 4);
    const Shape& shape = call.in(0).shape.value();
    Cuts cuts;
    for (const auto [i, start] : std::views::enumerate(list("starts", 1))) {
        const std::size_t axis = shapes::axisIndex(axes.empty() ? i : axes.at(i), shape.size());
        const Cut cut{start, ends.at(i), steps.empty() ? 1 : steps.at(i)};
        if (cut.step == 0 || shapes::hasAmbiguousEnd(cut.end, cut.step))
            return {};
        const bool isWhole = cut.start == 0 && cut.step == 1 && cut.end >= shape[axis].value().value_or(INT32_MAX);
        if (!isWhole)
            cuts[axis] = cut;
    }
    return cuts;
} catch (const std::exception&) {
    return {}; // something is unknown or malformed
}

} // namespace fuselens
