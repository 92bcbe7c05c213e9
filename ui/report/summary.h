#pragma once

#include "core/session/edit_session.h"
#include "core/session/survey/survey.h"
#include "ui/document/last_action.h"

#include <QString>

namespace fuselens::ui {

/// What the steps of a session came to. It takes a pass over the model.
struct Summary {
    /// The `survey` is of the session's revision.
    Summary(const EditSession& session, const Survey& survey, const LastAction& lastAction);

    /// Plain text.
    QString headline;
    /// What the links "place:0", "place:1"… lead to.
    std::vector<MatchKey> places;
    /// The operators, what was checked, and what is left.
    std::array<QString, 3> pages;
};

} // namespace fuselens::ui
