#include "ui/document/watchers.h"

#include "core/model/graph/source.h"
#include "ui/canvas/text.h"

#include <QFileInfo>

#include <utility>

namespace fuselens::ui {

FileWatch::FileWatch(std::chrono::milliseconds pause) {
    pause_.setInterval(pause);
    pause_.setSingleShot(true);
    for (const auto signal : {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged})
        connect(&watcher_, signal, this, &FileWatch::postpone);
    connect(&pause_, &QTimer::timeout, this, &FileWatch::changed);
}

void FileWatch::add(const QString& path) {
    // Watching the folder catches the return of a file that was replaced.
    for (const QString& watched : {QFileInfo(path).absoluteFilePath(), QFileInfo(path).absolutePath()})
        if (!watcher_.files().contains(watched) && !watcher_.directories().contains(watched))
            watcher_.addPath(watched);
}

void FileWatch::clear() {
    if (const QStringList watched = watcher_.files() + watcher_.directories(); !watched.empty())
        watcher_.removePaths(watched);
}

SourceWatcher::SourceWatcher(Document& document) : document_(document) {
    connect(&watch_, &FileWatch::changed, this, [this] {
        if (document_.jobs().isRunning())
            watch_.postpone();
        else if (updateStamp() && stamp_.first.isValid())
            emit changed();
    });
    connect(&document, &Document::opened, this, &SourceWatcher::updateStamp);
    connect(&document.exporter(), &Exporter::exported, this, [this](bool replacedSource) {
        if (replacedSource)
            updateStamp();
    });
}

bool SourceWatcher::updateStamp() {
    const QFileInfo file(document_.model().source().path);
    watch_.clear();
    watch_.add(file.filePath());
    const Stamp now{file.lastModified(), file.size()};
    return std::exchange(stamp_, now) != now;
}

RuleFiles::RuleFiles(Document& document) : document_(document) {
    connect(&watch_, &FileWatch::changed, this, [this] {
        for (const std::string& source : files_ | std::views::keys)
            if (QFileInfo::exists(qt(source)))
                read(source, false);
    });
}

void RuleFiles::load(const std::filesystem::path& path) {
    const std::string source = QFileInfo(path).absoluteFilePath().toStdString();
    files_[source].reset();
    read(source, true);
}

void RuleFiles::read(const std::string& source, bool isAskedFor) {
    watch_.add(qt(source));
    document_.jobs().whenIdle([=, this] {
        document_.jobs().run([=, this, registry = document_.session().registry(),
                              last = files_[source]](const Progress& /*progress*/) -> Worker::Finish {
            const std::string text = readRules(source);
            if (text == last)
                return [] {};
            QString mistake;
            try {
                Registry(registry).addRules(source, text);
            } catch (const FaultyRules& fault) {
                mistake = qt(fault.what());
            }
            const bool isNew = !registry.ruleTexts().contains(source) || registry.ruleTexts().at(source) != text;
            return [=, this] {
                files_[source] = text;
                if (!mistake.isEmpty()) {
                    isAskedFor ? emit document_.failed(mistake) : emit reloadFailed(mistake);
                    return;
                }
                if (isNew)
                    document_.editor().perform(steps::UseRules{source, text});
                emit reloaded();
            };
        });
    });
}

} // namespace fuselens::ui
