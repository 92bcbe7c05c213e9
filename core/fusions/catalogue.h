#pragma once

#include "core/match/fusion.h"

namespace fuselens {

/// Every fusion, in the order in which they are applied.
const std::vector<const Fusion*>& catalogue();

/// Null if there is none.
const Fusion* fusionNamed(std::string_view name);

namespace fusions {
Fusion gelu();
Fusion layerNorm();
Fusion layerNormNchw();
Fusion layerNormTf();
Fusion reshape();
Fusion qOrderedGelu();
Fusion biasAdd();
} // namespace fusions

} // namespace fuselens
