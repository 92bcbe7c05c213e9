// Rounds layers to their forms with what samples show of their inputs. The model runs in stages, and the layers of each
// are rounded before the next is loaded, so the statistics of only one stage are in memory.
//
// What a layer gets depends on the model, the samples and its own form, and not on the forms of the others. So the
// search can combine them freely, and a recipe that names just the chosen forms gives the same file.
#pragma once

#include "core/shrink/forms/form.h"
#include "core/shrink/samples.h"

namespace fuselens {

struct CalibratedLayer {
    Layer layer;
    /// The forms to round to. Each gets its entry in `rounded`.
    std::vector<const Form*> forms;
    std::map<const Form*, RoundedLayer> rounded;
    /// The multiplications in one run, or 0 if the layer was not observed.
    double work = 0;
};

/// `layers` must be all of the model's, since those that share an input are smoothed together. Unless the samples are
/// real, they serve only to estimate the errors. There may be none. `ranges` stand in for a calibration.
void calibrate(const Model& model, std::vector<CalibratedLayer>& layers, const ShrinkSamples& samples,
               const RunSettings& settings, const ValueRanges& ranges = {});

} // namespace fuselens
