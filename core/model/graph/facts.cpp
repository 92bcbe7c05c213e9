#include "core/model/graph/facts.h"

#include <algorithm>
#include <ranges>

namespace fuselens {
namespace {

std::optional<Integers> valuesOf(const std::optional<std::vector<Dim>>& dims) {
    if (!dims || !std::ranges::all_of(*dims, [](const Dim& dim) { return dim.value().has_value(); }))
        return {};
    return Integers(std::from_range, *dims | std::views::transform([](const Dim& dim) { return *dim.value(); }));
}

} // namespace

bool isShapeType(ElementType type) {
    return type == ElementType::Int64 || type == ElementType::Int32 || type == ElementType::Bool;
}

Shape unknownShape(std::size_t rank) {
    Shape shape;
    while (shape.size() < rank)
        shape.push_back(Dim::unknownSize());
    return shape;
}

Facts Facts::of(const TensorPtr& tensor) {
    Facts facts{.type = tensor->type, .shape = Shape(std::from_range, tensor->dims), .constant = tensor};
    if (isShapeType(tensor->type) && tensor->count() <= elementLimit && tensor->isReadable())
        facts.elements.emplace(std::from_range, tensor->integers());
    return facts;
}

std::optional<std::int64_t> Facts::rank() const {
    return shape.transform([](const Shape& dims) { return std::ssize(dims); });
}

std::optional<Integers> Facts::sizes() const {
    return valuesOf(shape);
}

std::optional<Integers> Facts::integers() const {
    return valuesOf(elements);
}

std::optional<double> Facts::number() const {
    if (constant && constant->count() == 1 && constant->isReadable())
        return constant->numbers().front();
    if (elements && elements->size() == 1)
        return elements->front().value();
    return {};
}

TensorPtr Facts::tensor() const {
    const auto known = constant ? std::nullopt : integers();
    if (!known)
        return constant;
    if (type == ElementType::Int64)
        return Tensor::of(*known)->reshaped(*sizes());
    return Tensor::of(type, *sizes(), {known->begin(), known->end()});
}

std::string Facts::text() const {
    if (container)
        return "sequence, map or optional";
    if (!shape)
        return type == ElementType::Unknown ? "unknown" : nameOf(type);
    return nameOf(type) + " " + shapeText(*shape);
}

} // namespace fuselens
