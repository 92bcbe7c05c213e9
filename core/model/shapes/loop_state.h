#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/node.h"

#include <unordered_set>

namespace fuselens::shapes {

/// Looks for the shapes that the state of a Loop or Scan has in every round. They start as those of the first round,
/// and lose what the body does not keep.
class LoopState {
public:
    /// Without `seeksShapes` they are unknown from the start, so that one walk of the body is enough.
    LoopState(const Node& node, const std::vector<const Facts*>& inputs, bool seeksShapes);

    /// What the inputs of the body are taken to be.
    std::vector<Facts> arguments() const;
    /// Loosens the shapes to fit what the body gives for those arguments. True if they did fit, and so always hold.
    bool admit(const std::vector<Facts>& results);
    const std::vector<std::optional<Shape>>& shapes() const { return shapes_; }

private:
    bool loosen(std::optional<Shape>& shape, const std::optional<Shape>& next);

    bool isLoop_;
    /// Those of the first round.
    std::vector<Facts> arguments_;
    std::vector<std::optional<Shape>> shapes_;
    /// The hashes of the sizes that stand for any size.
    std::unordered_set<std::uint64_t> loose_;
    int rounds_ = 0;
};

} // namespace fuselens::shapes
