// Finds the layers that take longer in integers than before. Rounding a small layer's input can cost more than its
// kernel saves.
#pragma once

#include "core/probe/profile.h"

namespace fuselens {

/// Profiles the two models on one feed. `layers` are the nodes in `source` of each layer that computes in integers in
/// `lowered`. Returns the indices of the slower ones, or none if together they cost too little to tell.
std::vector<std::size_t> slowerLayers(const Model& source, const Model& lowered,
                                      const std::vector<std::vector<NodeId>>& layers, const RunSettings& settings);

} // namespace fuselens
