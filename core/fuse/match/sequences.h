// Sequences whose elements can be told from the graph.
#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens {

class KnownSequence {
public:
    /// For one that is built from tensors, or split from one.
    static std::optional<KnownSequence> of(const Model& model, ValueId sequence);

    /// Nothing if it is split from an axis of open size.
    std::optional<std::int64_t> length() const { return length_; }
    /// Counts a negative position from the end. Nothing if there is no such element.
    std::optional<std::int64_t> indexOf(std::int64_t position) const;
    Operand element(Rewrite& r, std::int64_t index) const;
    /// Whether its elements are there already.
    bool isList() const { return !split_; }
    /// Whether it is a list that a Concat can join. ONNX Runtime lets an empty element have any shape, and ONNX's
    /// checker would not.
    bool canJoin(const Model& model) const;

private:
    /// The nodes that make it.
    std::vector<NodeId> nodes_;
    std::vector<ValueId> elements_;
    std::optional<std::int64_t> length_;

    const Node* split_ = nullptr;
    std::size_t axis_ = 0;
    /// The size of each part, or of all.
    Integers sizes_{1};
};

} // namespace fuselens
