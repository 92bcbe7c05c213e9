#pragma once

#include "ui/document/document.h"

#include <QDir>
#include <QLockFile>

namespace fuselens::ui {

/// Keeps the steps that have not been exported in a locked folder of the user's data, which only a crash leaves behind.
class Recovery : public QObject {
    Q_OBJECT

public:
    /// The work of a program that is gone.
    struct Leftover {
        QString folder;
        QString model;
        /// Keeps other windows from offering it too.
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
    /// The original of which the folder has a copy. Only the writer's jobs use it.
    std::optional<Model> copied_;
    std::unique_ptr<Worker> writer_ = std::make_unique<Worker>();
};

} // namespace fuselens::ui
