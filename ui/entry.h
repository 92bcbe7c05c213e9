// The two ways into the interface. This header keeps Qt out of the program's own files.
#pragma once

#include "core/recipe/step.h"

namespace fuselens::ui {

/// Runs the window until it is closed, and returns the exit code. `model` may be empty.
int showWindow(const std::filesystem::path& model);

/// Draws the graph with this label, or else the main one, without a display. Throws Error.
void renderPicture(const Workpiece& work, const std::vector<const Fusion*>& fusions, const std::string& graph,
                   const std::filesystem::path& picture);

} // namespace fuselens::ui
