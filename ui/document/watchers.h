// Notices when another program saves the open model's file or a file of rules.
#pragma once

#include "ui/document/document.h"

#include <QDateTime>
#include <QFileSystemWatcher>
#include <QTimer>

namespace fuselens::ui {

/// Signals that some of its files may have been saved. A save takes many writes, so it waits for a pause.
class FileWatch : public QObject {
    Q_OBJECT

public:
    explicit FileWatch(std::chrono::milliseconds pause);

    /// A file that was replaced is no longer watched, so add it again each time that it is read.
    void add(const QString& path);
    void clear();
    /// Emits `changed` after another pause.
    void postpone() { pause_.start(); }

signals:
    void changed();

private:
    QFileSystemWatcher watcher_;
    QTimer pause_;
};

/// Signals that another program has changed the open model's file.
class SourceWatcher : public QObject {
    Q_OBJECT

public:
    explicit SourceWatcher(Document& document);

signals:
    void changed();

private:
    using Stamp = std::pair<QDateTime, qint64>;

    /// Records the file's time and size, and returns whether they have changed.
    bool updateStamp();

    Document& document_;
    FileWatch watch_{std::chrono::milliseconds(300)};
    Stamp stamp_;
};

/// The files of rules that the user has loaded. Each is loaded again when it is saved.
class RuleFiles : public QObject {
    Q_OBJECT

public:
    explicit RuleFiles(Document& document);

    void load(const std::filesystem::path& path);

signals:
    /// A file has been saved with a mistake in it. The rules stay as they were.
    void reloadFailed(const QString& text);
    void reloaded();

private:
    void read(const std::string& source, bool isAskedFor);

    Document& document_;
    /// Maps each path to the text that was last read from it.
    std::map<std::string, std::optional<std::string>> files_;
    FileWatch watch_{std::chrono::milliseconds(150)};
};

} // namespace fuselens::ui
