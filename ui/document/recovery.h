// Crash recovery. Each window keeps its unexported steps as a recipe in a locked folder among the user's data, and
// deletes the folder when it closes. A folder whose lock is stale is therefore the work of a crashed program.
#pragma once

#include "ui/document/document.h"

#include <QDir>
#include <QLockFile>

namespace fuselens::ui {

class Recovery : public QObject {
    Q_OBJECT

public:
    /// The folder that a crashed program has left behind.
    struct Leftover {
        QString folder;
        QString model;
        /// The lock keeps other windows from offering the same folder.
        std::shared_ptr<QLockFile> lock;

        /// Opens the model and repeats the steps.
        void restore(Document& document) const;
        void discard() const;
    };

    explicit Recovery(Document& document);
    ~Recovery() override;

    static std::optional<Leftover> leftover();

private:
    void save();

    Document& document_;
    QDir folder_;
    QLockFile lock_;
    /// The original model, if the folder holds a copy of it. Only the jobs of `writer_` use this.
    std::optional<Model> copied_;
    std::unique_ptr<Worker> writer_ = std::make_unique<Worker>();
};

} // namespace fuselens::ui
