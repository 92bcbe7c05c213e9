#pragma once

#include "core/session/edit_session.h"
#include "tests/support/models.h"

namespace fuselens::tests {

/// After the steps of a recipe, given as the inside of its list, with all checks.
EditSession sessionAfter(const Model& model, const std::string& steps, const std::string& target = "ort-cpu");
/// Exports with all checks, and opens the export. Throws unless each check that was made says "same".
Model provenExportOf(const EditSession& session);
/// "x: float32 n×4 → y: float32 n×2", by what the file declares.
QString declaredInterface(const Path& file);

} // namespace fuselens::tests
