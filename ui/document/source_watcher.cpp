#include "ui/document/source_watcher.h"

#include "core/graph/source.h"

#include <QFileInfo>
#include <QFileSystemWatcher>
#include <QTimer>

#include <utility>

namespace fuselens::ui {

SourceWatcher::SourceWatcher(Document& document) : document_(document) {
    // A program that saves a model writes many times.
    quiet_.setInterval(300);
    quiet_.setSingleShot(true);
    for (const auto signal : {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged})
        connect(&watcher_, signal, &quiet_, qOverload<>(&QTimer::start));
    connect(&quiet_, &QTimer::timeout, this, [this] {
        if (document_.jobs().isRunning())
            quiet_.start();
        else if (look() && stamp_.first.isValid())
            emit changed();
    });
    connect(&document, &Document::opened, this, &SourceWatcher::look);
    connect(&document, &Document::exported, this, [this](bool replacedSource) {
        if (replacedSource)
            look();
    });
}

bool SourceWatcher::look() {
    const QFileInfo file(document_.model().source().path);
    // A file that was replaced is no longer watched, and its folder tells when it is back.
    if (const QStringList watched = watcher_.files() + watcher_.directories(); !watched.empty())
        watcher_.removePaths(watched);
    watcher_.addPaths({file.absoluteFilePath(), file.absolutePath()});
    const Stamp now{file.lastModified(), file.size()};
    return std::exchange(stamp_, now) != now;
}

} // namespace fuselens::ui
