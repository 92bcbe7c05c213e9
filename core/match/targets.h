#pragma once

#include "core/graph/facts.h"
#include "core/graph/node.h"

#include <array>

namespace fuselens {

/// The runtime that an export is meant for.
enum class Target { Onnx, OrtCpu, OrtCuda };

inline constexpr std::array allTargets{Target::Onnx, Target::OrtCpu, Target::OrtCuda};

std::string_view nameOf(Target target);
std::optional<Target> targetNamed(std::string_view name);

struct Operator {
    std::string_view name;
    std::string_view domain;
    /// The standard opset that brought it, where that may be newer than a model's.
    int opset = 0;
};

/// What fusions emit.
namespace ops {
inline constexpr Operator reshape{"Reshape"};
inline constexpr Operator transpose{"Transpose"};
inline constexpr Operator layerNorm{"LayerNormalization", "", 17};
inline constexpr Operator gelu{"Gelu", "", 20};
inline constexpr Operator msGelu{"Gelu", microsoftDomain};
inline constexpr Operator biasAdd{"BiasAdd", microsoftDomain};
inline constexpr Operator qOrderedGelu{"QOrderedGelu", microsoftDomain};
} // namespace ops

/// Why `target` cannot run an emitted node on these inputs, or "". An omitted input is null.
std::string kernelObstacle(Target target, const Node& node, const std::vector<const Facts*>& inputs);

} // namespace fuselens
