#pragma once

#include "core/match/fusion.h"

namespace fuselens {

/// Every fusion, in the order in which they are applied.
const std::vector<const Fusion*>& catalogue();

/// Those of `fusions` that run without being chosen by name or click.
std::vector<const Fusion*> withoutAssumptions(std::vector<const Fusion*> fusions);

/// A sentence on what the fusion assumes, or "".
std::string caveatOf(const Fusion& fusion);

/// Null if there is none.
const Fusion* fusionNamed(std::string_view name);

namespace fusions {
Fusion attention();
Fusion biasAdd();
Fusion biasGelu();
Fusion biasSplitGelu();
Fusion cleanup();
Fusion constantFold();
Fusion constantIf();
Fusion convBatchNorm();
Fusion embedLayerNorm();
Fusion fastGelu();
Fusion gelu();
Fusion groupNorm();
Fusion layerNorm();
Fusion layerNormNchw();
Fusion layerNormTf();
Fusion qOrderedGelu();
Fusion qOrderedLayerNorm();
Fusion quickGelu();
Fusion reshape();
Fusion rmsNorm();
Fusion rotaryEmbedding();
Fusion skipLayerNorm();
} // namespace fusions

} // namespace fuselens
