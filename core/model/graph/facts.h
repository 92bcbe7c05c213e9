// The facts of a value are what shape inference knows to hold on every valid input: its type, its shape, and sometimes
// its elements. Any part may be unknown.
#pragma once

#include "core/model/graph/dim.h"
#include "core/model/graph/tensor.h"

namespace onnx {
class TypeProto;
} // namespace onnx

namespace fuselens {

struct Facts {
    /// The most elements that inference computes with.
    static constexpr std::int64_t elementLimit = 64;
    /// Longer shapes count as unknown.
    static constexpr std::int64_t rankLimit = 64;

    ElementType type = ElementType::Unknown;
    std::optional<Shape> shape;
    /// The elements of a small int32, int64 or bool tensor, such as the result of Shape.
    std::optional<std::vector<Dim>> elements;
    /// The data, if it is stored in the model or follows from a little arithmetic on what is.
    TensorPtr constant;
    /// The value of every element, if all are equal. Unlike `constant`, this works with a dynamic shape.
    std::optional<double> fill;
    /// The type of a sequence, map or optional.
    std::shared_ptr<const onnx::TypeProto> container;

    static Facts of(const TensorPtr& tensor);

    std::optional<std::int64_t> rank() const;
    /// The shape, if it is static.
    std::optional<Integers> sizes() const;
    /// The elements, if none is symbolic.
    std::optional<Integers> integers() const;
    /// The element of a constant that has just one.
    std::optional<double> number() const;
    /// The value of every element, from `fill` or from a constant of one element.
    std::optional<double> uniform() const { return fill ? fill : number(); }
    /// `constant`, or else `elements` as a tensor if none is symbolic. Null otherwise.
    TensorPtr tensor() const;
    /// "float32 batch×768".
    std::string text() const;
};

/// Whether Facts::elements is kept for this type.
bool isShapeType(ElementType type);

Shape unknownShape(std::size_t rank);

} // namespace fuselens
