// Shows the samples on which two models disagree the most: each picture or sentence, with both answers.
#pragma once

#include "core/run/measures/quality.h"

#include <QString>

namespace fuselens::ui {

/// Rich text for a PageView, or none if there are no such samples. It scales pictures, so call it in the background.
QString worstSamplesHtml(const Quality& quality);

} // namespace fuselens::ui
