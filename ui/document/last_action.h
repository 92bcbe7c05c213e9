#pragma once

#include "core/session/checked_export.h"

namespace fuselens::ui {

/// What a summary or a report is made for.
struct LastAction {
    /// Of the last step alone.
    Outcome outcome;
    std::optional<CheckedExport> exported;
};

} // namespace fuselens::ui
