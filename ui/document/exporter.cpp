#include "ui/document/exporter.h"

#include "core/model/graph/source.h"
#include "ui/canvas/text.h"
#include "ui/document/document.h"

#include <QFileInfo>

namespace fuselens::ui {

void Exporter::exportTo(const std::filesystem::path& path, const std::function<void()>& then) {
    document_.jobs().whenIdle([=, this, chosen = choices] { start(path, chosen, then); }, true);
}

std::optional<CheckedExport> Exporter::lastExport() const {
    return lastExport_ && lastExport_->second == document_.history().version() ? std::optional(lastExport_->first)
                                                                               : std::nullopt;
}

void Exporter::start(const std::filesystem::path& path, const Choices& chosen, const std::function<void()>& then) {
    // This is noted before the job starts, since Cancel may come too late to keep the source file.
    const bool replacesSource = QFileInfo(path) == QFileInfo(document_.session().original().source().path);
    isSourceReplaced |= replacesSource;
    const auto blame = [=, this](const WrongExport& wrong) -> Worker::Finish {
        return [=, this] {
            if (const ValueId trace = wrong.culprit().trace; document_.model().has(trace))
                document_.navigation().goTo({.node = document_.model()[trace].producer});
            emit wrongMatchFound(qt(wrong.what()), [=, this, blamedVersion = document_.history().version()] {
                if (document_.history().version() == blamedVersion)
                    document_.editor().takeBack(wrong.culprit(), [=, this] { start(path, chosen, then); });
                else
                    emit document_.noted("The model has changed since. Export it again.");
            });
        };
    };
    const auto job = [=, this, saved = document_.session(), version = document_.history().version(),
                      inputs = document_.runChoices.inputs](const Progress& progress) -> Worker::Finish {
        try {
            const CheckedExport result =
                saved.exportTo(path, {.file = {.progress = progress, .weights = chosen.weights},
                                      .runsModel = chosen.runsModel,
                                      .inputs = chosen.runsModel ? inputs : std::vector<Feed>(),
                                      .hasBodies = chosen.hasBodies});
            return [=, this] {
                emit exported(replacesSource);
                lastExport_.emplace(result, version);
                document_.history().markSaved(version);
                document_.summarise({.exported = result});
                if (then)
                    then();
            };
        } catch (const WrongExport& wrong) {
            return blame(wrong);
        }
    };
    document_.jobs().run(job, true);
}

} // namespace fuselens::ui
