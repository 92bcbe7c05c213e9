// Exports scenes, side by side, as an SVG, PNG or PDF picture.
#pragma once

#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// Returns the bytes of the picture. `suffix` is ".svg", ".png" or ".pdf".
QByteArray pictureOf(std::span<const Sheet> sheets, const QString& suffix);
/// Writes the picture in the format that the path's suffix names. Throws Error naming the file and the cause.
void writePicture(std::span<const Sheet> sheets, const std::filesystem::path& path);

} // namespace fuselens::ui
