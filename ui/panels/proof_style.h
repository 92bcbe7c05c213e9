#pragma once

#include "core/verify/proof.h"
#include "ui/canvas/theme.h"
#include "ui/text.h"

namespace fuselens::ui {

/// How a proof is shown. The mark says what the colour says.
struct ProofStyle {
    QString mark = "…";
    QColor colour = theme::current().faintInk;
    QString text = "checking";

    /// `proof` is null while it is being made.
    explicit ProofStyle(const Proof* proof) {
        if (!proof)
            return;
        const auto answer = static_cast<std::size_t>(proof->answer);
        mark = std::array{"✓", "✕", "?"}.at(answer);
        colour = theme::current().legible(std::array{theme::added, theme::removed, theme::doubt}.at(answer));
        text = qt(proof->text());
    }
};

} // namespace fuselens::ui
