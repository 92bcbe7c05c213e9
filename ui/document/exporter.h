// Exports the document's model in the background. If a match makes the export wrong, the user is offered to undo it.
#pragma once

#include "core/session/checked_export.h"

#include <QObject>

namespace fuselens::ui {

class Document;

class Exporter : public QObject {
    Q_OBJECT

public:
    struct Choices {
        Weights weights = Weights::Automatic;
        bool runsModel = true;
        bool hasBodies = true;
    };

    explicit Exporter(Document& document) : document_(document) {}

    /// `then` is called if the export succeeds.
    void exportTo(const std::filesystem::path& path, const std::function<void()>& then = {});
    /// The result of the last export, unless the model has changed since.
    std::optional<CheckedExport> lastExport() const;

    Choices choices;
    /// Whether the model's file may hold an export, and no longer the original.
    bool isSourceReplaced = false;

signals:
    void exported(bool replacedSource);
    /// A match made the export wrong. `remedy` takes that match back and exports again.
    void wrongMatchFound(const QString& text, const std::function<void()>& remedy);

private:
    void start(const std::filesystem::path& path, const Choices& chosen, const std::function<void()>& then);

    Document& document_;
    /// The last export, and the History::version that it was made from.
    std::optional<std::pair<CheckedExport, int>> lastExport_;
};

} // namespace fuselens::ui
