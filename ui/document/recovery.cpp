#include "ui/document/recovery.h"

#include "core/io/source.h"
#include "ui/text.h"

#include <QDir>
#include <QFile>
#include <QFileInfo>
#include <QLockFile>
#include <QStandardPaths>
#include <QUuid>

namespace fuselens::ui {

namespace {

constexpr auto lockName = "lock";
constexpr auto recipeName = "recipe.json";
/// A link to the model.
constexpr auto modelName = "model";

QDir root() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/fuselens/recovery"};
}

} // namespace

Recovery::Recovery(Document& document)
    : document_(document), folder_(root().filePath(QUuid::createUuid().toString(QUuid::Id128))),
      lock_(folder_.filePath(lockName)) {
    folder_.mkpath(".");
    lock_.tryLock();
    connect(writer_.get(), &Worker::failed, this,
            [this](const QString& cause) { emit document_.noted("These steps would not survive a crash. " + cause); });

    connect(&document, &Document::exported, this, [this](bool replacedSource) {
        if (replacedSource)
            editionInSource_ = document_.edition();
    });
    // Queued, since the history takes in a step after the model has.
    connect(&document, &Document::modifiedChanged, this, &Recovery::save, Qt::QueuedConnection);
}

Recovery::~Recovery() {
    writer_.reset();
    lock_.unlock();
    folder_.removeRecursively();
}

void Recovery::save() {
    const Recipe recipe = document_.recipe(editionInSource_);
    writer_->start(
        [recipe, folder = folder_.path(),
         hasWork = document_.isModified() && !std::ranges::all_of(recipe.steps, isSetting),
         model = QFileInfo(document_.model().source().path).absoluteFilePath()](const Progress& /*progress*/) {
            const QString link = QDir(folder).filePath(modelName);
            if (!hasWork || QFile::symLinkTarget(link) != model)
                QFile::remove(link);
            if (hasWork) {
                recipe.write(pathOf(QDir(folder).filePath(recipeName)));
                QFile::link(model, link);
            }
            return [] {};
        });
}

std::optional<Recovery::Leftover> Recovery::leftover() {
    for (const QFileInfo& entry : root().entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time)) {
        const QDir folder(entry.filePath());
        Leftover found{folder.path(), QFile::symLinkTarget(folder.filePath(modelName)),
                       std::make_shared<QLockFile>(folder.filePath(lockName))};
        // A lock is stale when its program is gone, however old it is.
        found.lock->setStaleLockTime(0);
        if (!found.lock->tryLock())
            continue;
        if (!found.model.isEmpty())
            return found;
        found.discard();
    }
    return {};
}

void Recovery::Leftover::restore(Document& document) const {
    document.open(pathOf(model), [&document, self = *this] {
        document.replay([self] { return Recipe::read(pathOf(QDir(self.folder).filePath(recipeName))); },
                        [self] { self.discard(); });
    });
}

void Recovery::Leftover::discard() const {
    lock->unlock();
    QDir(folder).removeRecursively();
}

} // namespace fuselens::ui
