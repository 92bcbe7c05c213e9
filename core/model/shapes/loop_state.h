// Finds the shapes that the loop-carried state of a Loop or Scan has in every iteration. They start as the initial
// shapes, and each size that the body changes is widened to an unknown one, until a fixed point is reached.
#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/node.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace fuselens::shapes {

class LoopState {
public:
    /// Without `infersShapes`, the shapes are unknown from the start, so one pass over the body is enough.
    LoopState(const Node& node, const std::vector<const Facts*>& inputs, bool infersShapes) : isLoop_(node.is("Loop")) {
        if (!isLoop_ && (node.opset < 9 || node.hasReferences()))
            return; // before opset 9, Scan had a batch axis
        for (const Facts* input : inputs)
            arguments_.push_back(input ? Facts{.type = input->type, .shape = input->shape} : Facts());
        if (isLoop_) {
            arguments_.resize(std::max(arguments_.size(), 2UZ));
            arguments_[0] = {.type = ElementType::Int64};
            arguments_[1] = {.type = ElementType::Bool};
        }
        const std::int64_t count = std::ssize(arguments_);
        const std::int64_t scanned = std::clamp(node.integer("num_scan_inputs", 0), 0Z, isLoop_ ? 0 : count);
        const auto* axes = node.find<Integers>("scan_input_axes");
        for (auto [i, piece] : std::views::enumerate(arguments_ | std::views::drop(count - scanned)))
            piece.shape = sliceOfScanInput(piece.shape, axes && i < std::ssize(*axes) ? (*axes)[i] : 0);
        for (std::int64_t i = isLoop_ ? 2 : 0; i < count - scanned; ++i)
            shapes_.push_back(infersShapes ? arguments_[i].shape : std::nullopt);
    }

    /// The facts to assume for the inputs of the body in the next pass.
    std::vector<Facts> arguments() const {
        std::vector<Facts> arguments = arguments_;
        for (auto [argument, shape] : std::views::zip(arguments | std::views::drop(isLoop_ ? 2 : 0), shapes_))
            argument.shape = shape;
        return arguments;
    }

    /// Widens the shapes to cover the body's results. Returns true if they already did, which is the fixed point.
    bool widenToFit(const std::vector<Facts>& results) {
        bool didFit = true;
        for (auto [shape, result] : std::views::zip(shapes_, results | std::views::drop(isLoop_ ? 1 : 0)))
            didFit = !widen(shape, result.shape) && didFit;
        if (!didFit && ++passes_ == passLimit)
            std::ranges::fill(shapes_, std::nullopt);
        return didFit;
    }

    const std::vector<std::optional<Shape>>& shapes() const { return shapes_; }

private:
    /// A change may spread to one more state variable in each pass. After this many passes, all shapes are given up.
    static constexpr int passLimit = 3;

    /// The shape of the slice that one iteration of a Scan gets of an input.
    static std::optional<Shape> sliceOfScanInput(std::optional<Shape> shape, std::int64_t axis) {
        const std::int64_t rank = shape ? std::ssize(*shape) : 0;
        if (axis < -rank || axis >= rank)
            return {};
        shape->erase(shape->begin() + (axis < 0 ? axis + rank : axis));
        return shape;
    }

    bool widen(std::optional<Shape>& shape, const std::optional<Shape>& next) {
        if (!shape)
            return false;
        if (!next || next->size() != shape->size()) {
            shape.reset();
            return true;
        }
        bool hasChanged = false;
        for (auto [size, nextSize] : std::views::zip(*shape, *next))
            if (size != nextSize && !widened_.contains(size.hash())) {
                size = Dim::unknownSize();
                widened_.insert(size.hash());
                hasChanged = true;
            }
        return hasChanged;
    }

    bool isLoop_;
    /// The body's inputs in the first iteration.
    std::vector<Facts> arguments_;
    std::vector<std::optional<Shape>> shapes_;
    /// The hashes of the sizes that have been widened already.
    std::unordered_set<std::uint64_t> widened_;
    int passes_ = 0;
};

} // namespace fuselens::shapes
