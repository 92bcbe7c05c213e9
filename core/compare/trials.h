// A comparison runs a series of trials, each with its own sizes and style of inputs. This file plans that series.
#pragma once

#include "core/compare/weight_changes.h"
#include "core/run/samples/model_inputs.h"

namespace fuselens {

struct Trial {
    /// Alternatives, tried in turn until the first model runs. The trial is skipped if the model accepts none.
    std::vector<Sizes> sizes;
    InputStyle style;
    /// Whether models in use seldom get such inputs.
    bool isExtreme = false;
};

/// Plans the trials, the most telling first. The first model is known to accept the sizes `usual`.
std::vector<Trial> planTrials(const Model& first, const Model& second, const Dimensions& dimensions, const Sizes& usual,
                              const std::vector<ChangedRows>& changedRows);

} // namespace fuselens
