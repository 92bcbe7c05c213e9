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
inline constexpr Operator add{"Add"};
inline constexpr Operator cast{"Cast"};
inline constexpr Operator concat{"Concat"};
inline constexpr Operator conv{"Conv"};
inline constexpr Operator expand{"Expand", "", 8};
inline constexpr Operator gather{"Gather"};
inline constexpr Operator isNaN{"IsNaN", "", 9};
inline constexpr Operator max{"Max", "", 8};
inline constexpr Operator mul{"Mul"};
inline constexpr Operator range{"Range", "", 11};
inline constexpr Operator reshape{"Reshape"};
inline constexpr Operator shape{"Shape"};
inline constexpr Operator slice{"Slice", "", 10};
inline constexpr Operator transpose{"Transpose"};
inline constexpr Operator where{"Where", "", 9};

inline constexpr Operator attention{"Attention", "", 23};
inline constexpr Operator gelu{"Gelu", "", 20};
inline constexpr Operator layerNorm{"LayerNormalization", "", 17};
inline constexpr Operator rmsNorm{"RMSNormalization", "", 23};
inline constexpr Operator rotaryEmbedding{"RotaryEmbedding", "", 23};

/// ONNX Runtime's own, although it is in the standard domain.
inline constexpr Operator simplifiedLayerNorm{"SimplifiedLayerNormalization"};
inline constexpr Operator biasAdd{"BiasAdd", microsoftDomain};
inline constexpr Operator biasGelu{"BiasGelu", microsoftDomain};
inline constexpr Operator biasSplitGelu{"BiasSplitGelu", microsoftDomain};
inline constexpr Operator embedLayerNorm{"EmbedLayerNormalization", microsoftDomain};
inline constexpr Operator fastGelu{"FastGelu", microsoftDomain};
inline constexpr Operator groupNorm{"GroupNorm", microsoftDomain};
inline constexpr Operator msGelu{"Gelu", microsoftDomain};
inline constexpr Operator msRotaryEmbedding{"RotaryEmbedding", microsoftDomain};
inline constexpr Operator multiHeadAttention{"MultiHeadAttention", microsoftDomain};
inline constexpr Operator qOrderedGelu{"QOrderedGelu", microsoftDomain};
inline constexpr Operator qOrderedLayerNorm{"QOrderedLayerNormalization", microsoftDomain};
inline constexpr Operator quickGelu{"QuickGelu", microsoftDomain};
inline constexpr Operator skipLayerNorm{"SkipLayerNormalization", microsoftDomain};
inline constexpr Operator skipSimplifiedLayerNorm{"SkipSimplifiedLayerNormalization", microsoftDomain};
} // namespace ops

/// Why `target` cannot run an emitted node on these inputs, or "". An omitted input is null.
std::string kernelObstacle(Target target, const Node& node, const std::vector<const Facts*>& inputs);

/// Why `target` runs the node at its own opset but not at a later one, or "". A standard export is held to `ort-cpu`.
std::string kernelLostAt(int opset, Target target, const Node& node);

} // namespace fuselens
