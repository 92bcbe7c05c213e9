#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"

#include <map>

namespace fuselens {

/// Why a node has to compute in float32.
struct Float16Hazard {
    std::string reason;
    /// Its weights, if they can be stored in float16 all the same.
    ValueId weights;
};

/// The nodes of the main graph that float16 would spoil on some input. They are told by what their values are for,
/// since the inputs at hand may hold no silence, no long sequence and no padding.
std::map<NodeId, Float16Hazard> float16Hazards(const Model& model, const Progress& progress = {});

} // namespace fuselens
