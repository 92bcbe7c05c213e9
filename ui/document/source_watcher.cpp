#include "ui/document/source_watcher.h"

#include "core/model/graph/source.h"

#include <QFileInfo>

#include <utility>

namespace fuselens::ui {

SourceWatcher::SourceWatcher(Document& document) : document_(document) {
    connect(&watch_, &FileWatch::stirred, this, [this] {
        if (document_.jobs().isRunning())
            watch_.postpone();
        else if (look() && stamp_.first.isValid())
            emit changed();
    });
    connect(&document, &Document::opened, this, &SourceWatcher::look);
    connect(&document.exporter(), &Exporter::exported, this, [this](bool replacedSource) {
        if (replacedSource)
            look();
    });
}

bool SourceWatcher::look() {
    const QFileInfo file(document_.model().source().path);
    watch_.clear();
    watch_.add(file.filePath());
    const Stamp now{file.lastModified(), file.size()};
    return std::exchange(stamp_, now) != now;
}

} // namespace fuselens::ui
