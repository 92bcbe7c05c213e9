// A run of the whole model as the user has asked for it: on which inputs, at which sizes, and beside which other model.
#pragma once

#include "core/run/measures/quality.h"
#include "core/session/edit_session.h"
#include "ui/document/worker.h"

namespace fuselens::ui {

class Document;

struct Run {
    EditSession session;
    /// The History::version of the session's model.
    int version = 0;
    /// The model that the user has named, or else the session's reference.
    Model reference;
    ComparisonOptions options;
    Budgets budgets;
    std::optional<std::uint64_t> maxBytes;

    /// Whether the reference is the open model at some point of its history, and not another file.
    bool isAgainstEarlierRevision() const { return &reference.source() == &session.model().source(); }
    /// False if the reference is the very model that runs.
    bool comparesTwoModels() const {
        return !isAgainstEarlierRevision() || !session.model().changesSince(reference).empty();
    }
    ComparisonOptions optionsWith(const Progress& progress) const;
    /// Runs a job that the user waits for. Its result is dropped if the model has changed meanwhile.
    void start(Document& document, const Worker::Job& job) const;
};

} // namespace fuselens::ui
