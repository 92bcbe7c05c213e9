// An ONNX sequence whose elements are known from the graph, since it is built from tensors or split from one.
#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens {

class KnownSequence {
public:
    static std::optional<KnownSequence> of(const Model& model, ValueId sequence);

    /// Nothing if the sequence is split from a dynamic axis.
    std::optional<std::int64_t> length() const { return length_; }
    /// Counts a negative position from the end. Nothing if there is no such element.
    std::optional<std::int64_t> indexOf(std::int64_t position) const;
    Operand element(Rewrite& r, std::int64_t index) const;
    /// Whether the elements are values of the graph already, and not parts of a split.
    bool isList() const { return !split_; }
    /// Whether a Concat can do what this ConcatFromSequence does. If an element may be empty, the shapes must provably
    /// fit, since ONNX Runtime lets an empty element have any shape, and ONNX's checker does not.
    bool canJoin(const Model& model, const Node& join) const;

private:
    /// The nodes that build the sequence.
    std::vector<NodeId> nodes_;
    std::vector<ValueId> elements_;
    std::optional<std::int64_t> length_;

    const Node* split_ = nullptr;
    std::size_t axis_ = 0;
    /// The size of each part, or one size for all parts.
    Integers sizes_{1};
};

} // namespace fuselens
