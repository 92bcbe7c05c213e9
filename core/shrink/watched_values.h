#pragma once

#include "core/run/loaded_model.h"

#include <set>

namespace fuselens {

/// What the error of a lowered model is measured on, and the exact results to measure it against. An output that is a
/// label, a map or a sequence, or that is always empty, shows little or nothing, so the floats that it is made from are
/// watched as well.
struct WatchedValues {
    /// Throws Error if the model does not run.
    static WatchedValues of(const Model& model, const RunSettings& samples);

    /// The values that are watched beside the outputs.
    std::vector<std::string> probes;
    /// For each set, the outputs and then the probes.
    std::vector<Outputs> wanted;
    /// The outputs that no set gives an element.
    std::vector<std::string> emptyOutputs;
    /// The nodes whose results no set gives one.
    std::set<NodeId> idle;
};

} // namespace fuselens
