// Chooses the sizes at which a model is timed and measured if the user gives none: those in its metadata, or else those
// that such a model usually gets. docs/values.md lists them.
#pragma once

#include "core/run/samples/sizes.h"

namespace fuselens {

/// Sizes to try in turn, with the most realistic first, and the small ones of `Dimensions` last.
std::vector<Sizes> realisticSizes(const Model& model, const Sizes& fixed);

/// Values for the inputs that random numbers do not suit, for `InputStyle::settings`. So far that is a sample rate.
std::map<std::string, double> realisticSettings(const Model& model);

} // namespace fuselens
