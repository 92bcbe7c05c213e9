#pragma once

#include "core/verify/proof.h"
#include "ui/canvas/theme.h"
#include "ui/text.h"

namespace fuselens::ui {

/// How a proof is shown. The mark says what the colour says.
struct ProofStyle {
    QString mark = "…";
    QColor colour = theme::faintInk;
    QString text = "checking";

    /// `proof` is null while it is being made.
    explicit ProofStyle(const Proof* proof) {
        if (!proof)
            return;
        const bool isSame = proof->answer == Proof::Answer::Same;
        const bool isChecked = proof->answer != Proof::Answer::NotChecked;
        mark = isSame ? "✓" : "✕";
        colour = isSame ? theme::added : theme::removed;
        if (!isChecked) {
            mark = "?";
            colour = theme::doubt;
        }
        text = qt(proof->text());
    }
};

} // namespace fuselens::ui
