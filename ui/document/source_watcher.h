#pragma once

#include "ui/document/document.h"
#include "ui/document/file_watch.h"

#include <QDateTime>

namespace fuselens::ui {

/// Tells when another program has changed the open model's file.
class SourceWatcher : public QObject {
    Q_OBJECT

public:
    explicit SourceWatcher(Document& document);

signals:
    void changed();

private:
    using Stamp = std::pair<QDateTime, qint64>;

    /// Takes the file as it is now, and says whether it differs from the last time.
    bool look();

    Document& document_;
    FileWatch watch_{std::chrono::milliseconds(300)};
    Stamp stamp_;
};

} // namespace fuselens::ui
