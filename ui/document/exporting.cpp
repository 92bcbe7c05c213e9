// The part of Document that exports the model.
#include "core/model/graph/source.h"
#include "ui/canvas/text.h"
#include "ui/document/document.h"

#include <QFileInfo>

namespace fuselens::ui {

void Document::exportTo(const std::filesystem::path& path, const ExportChoices& choices,
                        const std::function<void()>& then) {
    jobs_.inTurn([=, this] { startExport(path, choices, then); }, true);
}

std::optional<CheckedExport> Document::lastExport() const {
    return lastExport_ && lastExport_->second == history_.edition() ? std::optional(lastExport_->first) : std::nullopt;
}

void Document::startExport(const std::filesystem::path& path, const ExportChoices& choices,
                           const std::function<void()>& then) {
    // Already now, since Cancel may come too late to keep the file.
    const bool replacesSource = QFileInfo(path) == QFileInfo(session().original().source().path);
    isSourceReplaced_ |= replacesSource;
    const auto blame = [=, this](const WrongExport& wrong) -> Worker::Finish {
        return [=, this] {
            if (const ValueId trace = wrong.culprit().trace; model().has(trace))
                goTo({.node = model()[trace].producer});
            emit blamed(qt(wrong.what()), [=, this, blamedEdition = history_.edition()] {
                if (history_.edition() == blamedEdition)
                    takeBack(wrong.culprit(), [=, this] { exportTo(path, choices, then); });
                else
                    emit noted("The model has changed since. Export it again.");
            });
        };
    };
    const auto job = [=, this, saved = session(), edition = history_.edition(),
                      specs = inputSpecs_](const Progress& progress) -> Worker::Finish {
        try {
            const CheckedExport result =
                saved.exportTo(path, {.file = {.progress = progress, .weights = choices.weights},
                                      .runsModel = choices.runsModel,
                                      .inputs = choices.runsModel ? saved.inputsIn(specs) : std::vector<Feed>(),
                                      .hasBodies = choices.hasBodies});
            return [=, this] {
                emit exported(replacesSource);
                lastExport_.emplace(result, edition);
                history_.markSaved(edition);
                summarise({.exported = result});
                if (then)
                    then();
            };
        } catch (const WrongExport& wrong) {
            return blame(wrong);
        }
    };
    jobs_.run(job, true);
}

} // namespace fuselens::ui
