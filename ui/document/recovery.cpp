#include "ui/document/recovery.h"

#include "core/model/graph/source.h"
#include "ui/canvas/text.h"

#include <QFile>
#include <QFileInfo>
#include <QStandardPaths>
#include <QUuid>

namespace fuselens::ui {

namespace {

constexpr auto lockName = "lock";
constexpr auto recipeName = "recipe.json";
/// A link to the model.
constexpr auto modelName = "model";
/// The model as it was opened, once an export has replaced its file. The steps then start from this.
constexpr auto copyName = "original.onnx";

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
    // The connection is queued, so that `save` never sees a model that is half opened.
    connect(&document.history(), &History::modifiedChanged, this, &Recovery::save, Qt::QueuedConnection);
}

Recovery::~Recovery() {
    writer_.reset();
    lock_.unlock();
    folder_.removeRecursively();
}

void Recovery::save() {
    const Recipe recipe = document_.session().recipe();
    const bool needsCopy = document_.exporter().isSourceReplaced;
    const bool hasWork =
        document_.history().isModified() && (needsCopy || !std::ranges::all_of(recipe.steps, isSetting));
    writer_->start([=, this, folder = folder_.path(),
                    original = document_.session().original()](const Progress& progress) {
        const QDir files(folder);
        const QString link = files.filePath(modelName);
        const QString model = QFileInfo(original.source().path).absoluteFilePath();
        const bool isCopyStale = copied_ && (!needsCopy || &copied_->source() != &original.source());
        // A folder without the link is ignored, so the link is removed first and written last.
        if (!hasWork || isCopyStale || (needsCopy && !copied_) || QFile::symLinkTarget(link) != model)
            QFile::remove(link);
        if (isCopyStale) {
            for (const QString& name : files.entryList({QString(copyName) + "*", "*.data"}, QDir::Files))
                QFile::remove(files.filePath(name));
            copied_.reset();
        }
        if (hasWork && needsCopy && !copied_) {
            exportModel(original, original, pathOf(files.filePath(copyName)), {.check = false, .progress = progress});
            copied_ = original;
        }
        if (hasWork) {
            recipe.write(pathOf(files.filePath(recipeName)));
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
    const auto repeat = [&document, self = *this] {
        document.editor().replay(
            [self](const Revision& start) {
                return Recipe::read(pathOf(QDir(self.folder).filePath(recipeName)), start);
            },
            [self] { self.discard(); });
    };
    if (const QString copy = QDir(folder).filePath(copyName); QFile::exists(copy))
        document.openCopy(pathOf(copy), pathOf(model), repeat);
    else
        document.open(pathOf(model), repeat);
}

void Recovery::Leftover::discard() const {
    lock->unlock();
    QDir(folder).removeRecursively();
}

} // namespace fuselens::ui
