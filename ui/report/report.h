// Writes the HTML report of a session, for someone who reviews the changes.
#pragma once

#include "core/compare/match_timer.h"
#include "core/session/edit_session.h"
#include "ui/document/last_action.h"

#include <QString>

namespace fuselens::ui {

/// The page needs no other file and runs no script. `fusions` are the ones that are switched on, and `command` holds
/// the arguments with which `fuselens` repeats the session. Without a `timer`, the page has no times. Throws Error.
void writeReport(const EditSession& session, const std::vector<const Fusion*>& fusions, const LastAction& lastAction,
                 const std::vector<std::string>& command, MatchTimer* timer, const std::filesystem::path& path,
                 const Progress& progress);

/// The `fuselens` command with these arguments, quoted for a shell.
QString commandLine(const std::vector<std::string>& arguments);

} // namespace fuselens::ui
