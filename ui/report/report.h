#pragma once

#include "core/session/edit_session.h"
#include "ui/document/last_action.h"

#include <QString>

namespace fuselens::ui {

/// Writes one page for a reviewer, which needs no other file and runs no script. `fusions` are those that are switched
/// on, and `command` holds the arguments of the program that repeat the session. Throws Error.
void writeReport(const EditSession& session, const std::vector<const Fusion*>& fusions, const LastAction& lastAction,
                 const std::vector<std::string>& command, const std::filesystem::path& path, const Progress& progress);

/// The program with these arguments, for a shell.
QString commandLine(const std::vector<std::string>& arguments);

} // namespace fuselens::ui
