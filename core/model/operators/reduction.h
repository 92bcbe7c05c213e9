#pragma once

#include "core/model/graph/model.h"

#include <set>

namespace fuselens {

/// What a node with the trait `reduces` does.
struct Reduction {
    std::string op;
    /// Never empty or negative.
    std::set<std::int64_t> axes;
    bool keepsAxes = true;

    /// Nothing unless its axes and the rank of its input are known.
    static std::optional<Reduction> of(const Model& model, const Node& node);

    /// Both as one, if their axes are neighbours. ONNX Runtime's fast kernels are for those.
    std::optional<Reduction> followedBy(const Reduction& next) const;
    /// This sum as a mean, if `count` is how many elements it adds.
    std::optional<Reduction> asMean(const Facts& input, double count) const;
    /// The same, keeping its axes or not, so that it turns one shape into the other.
    std::optional<Reduction> giving(const Shape& from, const Shape& to) const;
};

} // namespace fuselens
