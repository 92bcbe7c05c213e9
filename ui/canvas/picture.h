#pragma once

#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// The sheets side by side. `suffix` is ".svg", ".png" or ".pdf".
QByteArray pictureOf(std::span<const Sheet> sheets, const QString& suffix);
/// Writes the sheets side by side as SVG, PNG or PDF, as the name says. Throws Error naming the file and the cause.
void writePicture(std::span<const Sheet> sheets, const std::filesystem::path& path);

} // namespace fuselens::ui
