#include "ui/document/file_watch.h"

#include <QFileInfo>

namespace fuselens::ui {

FileWatch::FileWatch(std::chrono::milliseconds pause) {
    pause_.setInterval(pause);
    pause_.setSingleShot(true);
    for (const auto signal : {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged})
        connect(&watcher_, signal, this, &FileWatch::postpone);
    connect(&pause_, &QTimer::timeout, this, &FileWatch::stirred);
}

void FileWatch::add(const QString& path) {
    // The folder tells when a file that was replaced is back.
    for (const QString& watched : {QFileInfo(path).absoluteFilePath(), QFileInfo(path).absolutePath()})
        if (!watcher_.files().contains(watched) && !watcher_.directories().contains(watched))
            watcher_.addPath(watched);
}

void FileWatch::clear() {
    if (const QStringList watched = watcher_.files() + watcher_.directories(); !watched.empty())
        watcher_.removePaths(watched);
}

} // namespace fuselens::ui
