// Describes a node such as ReduceSum independently of its opset, so that fusions can combine reductions.
#pragma once

#include "core/model/graph/model.h"

#include <set>

namespace fuselens {

struct Reduction {
    std::string op;
    /// Never empty or negative.
    std::set<std::int64_t> axes;
    bool keepsAxes = true;

    /// For a node with the trait `reduces`. Nothing unless its axes and the rank of its input are known.
    static std::optional<Reduction> of(const Model& model, const Node& node);

    /// This reduction and `next` as one, if all the axes are adjacent, as ONNX Runtime's fast kernels require.
    std::optional<Reduction> followedBy(const Reduction& next) const;
    /// This sum as a mean, if `count` is how many elements it adds.
    std::optional<Reduction> asMean(const Facts& input, double count) const;
    /// This reduction with `keepsAxes` chosen so that it turns the shape `from` into `to`, if either choice does.
    std::optional<Reduction> giving(const Shape& from, const Shape& to) const;
};

} // namespace fuselens
