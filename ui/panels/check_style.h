#pragma once

#include "core/compare/check_result.h"
#include "ui/canvas/text.h"
#include "ui/canvas/theme.h"

namespace fuselens::ui {

/// How a check is shown. The mark says what the colour says.
struct CheckStyle {
    QString mark = "…";
    QColor colour = theme::current().faintInk;
    QString text = "checking";

    /// `check` is null while it is being made.
    explicit CheckStyle(const CheckResult* check) {
        if (!check)
            return;
        const auto answer = static_cast<std::size_t>(check->answer);
        mark = std::array{"✓", "✕", "?"}.at(answer);
        colour = theme::current().legible(std::array{theme::added, theme::removed, theme::doubt}.at(answer));
        text = qt(check->text());
    }
};

} // namespace fuselens::ui
