// The functions through which the command line opens windows and draws pictures. This header includes nothing of Qt.
#pragma once

#include "core/compare/match_timer.h"
#include "core/picture/outline/viewpoint.h"
#include "core/session/edit_session.h"
#include "ui/document/last_action.h"

namespace fuselens::ui {

/// Opens a window for each model, or one empty window, and returns the exit code when all are closed. `rules` are the
/// paths of rule files to load for each model.
int showWindows(const std::vector<std::string>& models, const std::vector<std::string>& rules);

// The functions below need no display, and throw Error.
void renderGraph(const Revision& revision, const std::vector<const Fusion*>& fusions, const Viewpoint& viewpoint,
                 const std::filesystem::path& picture, const Progress& progress);
/// Draws one match before and after.
void renderMatch(const Revision& revision, const MatchPlace& place, const Details& details,
                 const std::filesystem::path& picture, const Progress& progress);
void renderComparison(const std::array<Model, 2>& models, const std::filesystem::path& picture,
                      const Progress& progress);
/// Writes the plot of the candidates as SVG.
void renderTradeOff(const Optimization& found, const std::filesystem::path& picture);
void writeReportWithoutDisplay(const EditSession& session, const std::vector<const Fusion*>& fusions,
                               const LastAction& lastAction, const std::vector<std::string>& command, MatchTimer* timer,
                               const std::filesystem::path& path, const Progress& progress);

} // namespace fuselens::ui
