// Draws a sample of the user's inputs for rich text. It works on any thread.
#pragma once

#include "core/run/inputs/inputs.h"

#include <QImage>

namespace fuselens::ui {

/// The sample's picture or waveform, to be shown at this height. Null if it has neither.
QImage sampleImage(const SampleOrigin& origin, int height);
/// That as an <img> element, or nothing.
QString samplePicture(const SampleOrigin& origin, int height);

} // namespace fuselens::ui
