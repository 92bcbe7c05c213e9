// The step or export that a summary or a report is about.
#pragma once

#include "core/session/checked_export.h"

namespace fuselens {
struct Optimization;
} // namespace fuselens

namespace fuselens::ui {

struct LastAction {
    /// The outcome of the last step alone, without the steps before it.
    Outcome outcome;
    std::optional<CheckedExport> exported;
    /// If the last steps are those of its chosen candidate.
    std::shared_ptr<const Optimization> optimization;
};

} // namespace fuselens::ui
