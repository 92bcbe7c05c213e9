// Summarises the steps of a session as plain text, for the summary panel and the report.
#pragma once

#include "core/session/edit_session.h"
#include "core/session/survey/survey.h"
#include "ui/document/last_action.h"

namespace fuselens::ui {

struct Summary {
    struct Line {
        std::string text;
        bool isDoubt = false;
        /// The remark follows the text, in faint letters.
        std::string remark;
        /// "12 → 0", if the text is an operator.
        std::string count;
        /// "gelu, 2 blocked", if the text says why a group of findings is left.
        std::string group;
    };
    struct Column {
        std::string title;
        std::vector<Line> lines;
    };

    /// `survey` must be that of the session's revision. This walks the whole model.
    Summary(const EditSession& session, const Survey& survey, const LastAction& lastAction);

    std::string headline;
    /// The first finding of each remaining group, in the order in which the last column has the groups.
    std::vector<MatchKey> places;
    /// The columns are the operator counts, the checks that were run, and the findings that remain.
    std::array<Column, 3> columns;
};

} // namespace fuselens::ui
