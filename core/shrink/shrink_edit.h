// The edit that gives layers their forms. A search yields it, and a recipe stores it.
#pragma once

#include "core/edits/edit.h"
#include "core/shrink/calibration.h"

namespace fuselens {

/// What `--to` takes, from the most bits to the fewest.
inline constexpr std::array<std::string_view, 3> precisionNames{"float16", "int8", "int4"};

/// What a search has worked out, so that applying its edit need not do that again.
struct Calibration {
    ShrinkSamples samples;
    std::vector<CalibratedLayer> layers;
};

namespace edits {

struct Shrink {
    static constexpr auto key = "shrink";
    /// One of `precisionNames`, or "" for a mix.
    std::string to;
    /// These take the form that is usual for the precision on ort-cpu. Without nodes and weights, all do that can.
    std::vector<Place> nodes;
    /// Or else the weights of some layers, and the name of a Form for each.
    std::vector<Place> weights;
    std::vector<std::string> forms;
    /// "float16" if the scales of blocks are stored in that type.
    std::string scales;
    /// The fingerprint of the sets of inputs that the rounding adapts to, or "" if it needs none.
    std::string samples;
    /// Ranges of values by name, as in "[-1.5, 6]", for calibrated forms without samples.
    Texts ranges;
    std::shared_ptr<const Calibration> calibration;

    Fields fields() {
        return {{"to", &to},         {"nodes", &nodes},     {"weights", &weights}, {"forms", &forms},
                {"scales", &scales}, {"samples", &samples}, {"ranges", &ranges}};
    }
    std::string description() const {
        const std::string named = nodes.empty() ? "all" : namesOrCount(nodes, "node");
        return formatted("Shrink {}{}", weights.empty() ? named : counted(weights.size(), "layer"),
                         to.empty() ? "" : " to " + printable(to));
    }
};
Claim apply(Model& model, const Shrink& edit, const RunSettings& run);

} // namespace edits

} // namespace fuselens
