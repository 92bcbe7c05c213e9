#pragma once

#include "core/compare/weight_changes.h"
#include "core/run/samples/model_inputs.h"

namespace fuselens {

/// One run of two models.
struct Trial {
    /// To be tried in turn until the first model runs. It is passed over if that takes none.
    std::vector<Sizes> sizes;
    InputStyle style;
    /// Whether models in use seldom get such inputs.
    bool isExtreme = false;
};

/// The runs for a comparison, those that show the most first. The first model is known to take `usual`.
std::vector<Trial> planTrials(const Model& first, const Model& second, const Dimensions& dimensions, const Sizes& usual,
                              const std::vector<ChangedRows>& changedRows);

} // namespace fuselens
