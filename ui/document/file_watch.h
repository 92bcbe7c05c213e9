#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

namespace fuselens::ui {

/// Tells when some files may have been saved. A program that saves writes many times, so it waits for a pause.
class FileWatch : public QObject {
    Q_OBJECT

public:
    explicit FileWatch(std::chrono::milliseconds pause);

    /// A file that was replaced is no longer watched, so add it again each time that it is read.
    void add(const QString& path);
    void clear();
    /// Tells again after another pause.
    void postpone() { pause_.start(); }

signals:
    void stirred();

private:
    QFileSystemWatcher watcher_;
    QTimer pause_;
};

} // namespace fuselens::ui
