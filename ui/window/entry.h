// The ways into the interface. This header keeps Qt out of the program's own files.
#pragma once

#include "core/picture/outline/viewpoint.h"
#include "core/session/edit_session.h"
#include "ui/document/last_action.h"

namespace fuselens::ui {

/// Runs a window for each model, or one empty window, until all are closed. Returns the exit code.
/// Each model gets the `rules`, which are files.
int showWindows(const std::vector<std::string>& models, const std::vector<std::string>& rules);

// These draw without a display, and throw Error.
void renderGraph(const Revision& revision, const std::vector<const Fusion*>& fusions, const Viewpoint& viewpoint,
                 const std::filesystem::path& picture, const Progress& progress);
/// The match before and after.
void renderMatch(const Revision& revision, const MatchPlace& place, const Details& details,
                 const std::filesystem::path& picture, const Progress& progress);
void renderComparison(const std::array<Model, 2>& models, const std::filesystem::path& picture,
                      const Progress& progress);
void writeReportWithoutDisplay(const EditSession& session, const std::vector<const Fusion*>& fusions,
                               const LastAction& lastAction, const std::vector<std::string>& command,
                               const std::filesystem::path& path, const Progress& progress);

} // namespace fuselens::ui
