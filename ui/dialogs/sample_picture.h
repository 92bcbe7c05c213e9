// Draws a sample of the user's inputs for rich text. It works on any thread.
#pragma once

#include "core/run/inputs/inputs.h"

#include <QString>

namespace fuselens::ui {

/// An <img> element of this height with the sample's picture or waveform. Empty if it has neither.
QString samplePicture(const SampleOrigin& origin, int height);

} // namespace fuselens::ui
