// Chooses the sizes at which a model is timed and measured if the user gives none: those in its metadata, or else those
// that such a model usually gets. docs/values.md lists them.
#pragma once

#include "core/run/samples/model_inputs.h"

namespace fuselens {

/// Sizes to try in turn, with the most realistic first, and the small ones of `Dimensions` last.
std::vector<Sizes> realisticSizes(const Model& model, const Sizes& fixed);

/// Like `generateInputs`, but a sample rate and the lengths of a sequence get their real values, since the time of a
/// run depends on them.
Feed realisticInputs(const Model& model, const Sizes& sizes, const Feed& given, InputStyle style = {});

} // namespace fuselens
