#pragma once

#include "core/run/settings.h"
#include "core/shrink/forms/narrowing.h"

namespace fuselens {

/// The ranges that the convolutions of the main graph need to become int8, where those are finite. Throws Error.
Narrowing::Ranges calibrate(const Model& model, const RunSettings& samples);

} // namespace fuselens
