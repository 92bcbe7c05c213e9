#pragma once

#include "ui/canvas/scene.h"

namespace fuselens::ui {

/// Writes SVG, PNG or PDF, as the name says. Throws Error naming the file and the cause.
void writePicture(const Scene& scene, const std::filesystem::path& path);

} // namespace fuselens::ui
