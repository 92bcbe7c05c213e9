// Finds the nodes of the main graph that must stay in float32, because float16 would break them on some input.
//
// Measuring cannot find these, since the sample inputs may hold no silence, no long sequence and no padding. So a
// dataflow analysis recognises values by their role. It starts from a telltale constant or operator, and propagates
// through the operators that keep the hazard alive. In x / Sqrt(Mean(x²) + 1e-12), the epsilon would round to 0, so all
// nodes from the square to the Div stay. The other hazards are masks that overflow, angles and indices that must be
// exact, and whole numbers above 2048.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"

#include <map>

namespace fuselens {

/// Why a node has to compute in float32.
struct Float16Hazard {
    std::string reason;
    /// The node's weights, if they can still be stored in float16.
    ValueId weights;
};

std::map<NodeId, Float16Hazard> float16Hazards(const Model& model, const Progress& progress = {});

} // namespace fuselens
