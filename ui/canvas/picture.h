#pragma once

#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// Writes the sheets side by side as SVG, PNG or PDF, as the name says. Throws Error naming the file and the cause.
void writePicture(std::span<const Sheet> sheets, const std::filesystem::path& path);

} // namespace fuselens::ui
