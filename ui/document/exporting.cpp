// The part of Document that exports the model, and takes back a match that makes the export wrong.
#include "core/io/input_files.h"
#include "core/io/source.h"
#include "ui/document/document.h"
#include "ui/text.h"

#include <QFileInfo>

#include <algorithm>

namespace fuselens::ui {

void Document::exportTo(const std::filesystem::path& path, const ExportChoices& choices,
                        const std::function<void()>& then) {
    inTurn([=, this] { startExport(path, choices, then); }, true);
}

void Document::startExport(const std::filesystem::path& path, const ExportChoices& choices,
                           const std::function<void()>& then) {
    // Already now, since Cancel may come too late to keep the file.
    const bool replacesSource = QFileInfo(path) == QFileInfo(original_.source().path);
    isSourceReplaced_ |= replacesSource;
    const Derivation derivation{original_,
                                {original_, firstTarget_},
                                [this, history = stepsTaken()](Workpiece& work, const Progress& progress) {
                                    Outcome outcome;
                                    for (const Step& step : history)
                                        outcome.merge(fuselens::perform(work, step, &prover_, progress));
                                    return outcome;
                                }};
    const auto blame = [=, this](const WrongExport& wrong) -> Worker::Finish {
        return [=, this] {
            if (const ValueId trace = wrong.culprit().trace; model().has(trace))
                goTo({.node = model()[trace].producer});
            emit blamed(qt(wrong.what()), [=, this, blamedEdition = edition()] {
                if (edition() == blamedEdition)
                    takeBack(wrong.culprit(), [=, this] { exportTo(path, choices, then); });
                else
                    emit noted("The model has changed since. Export it again.");
            });
        };
    };
    edits_.start([=, this, state = state_, specs = inputSpecs_](const Progress& progress) -> Worker::Finish {
        try {
            const CheckedExport result = exportChecked(
                state.work, derivation, path,
                {.file = {.progress = progress, .weights = choices.weights},
                 .runsModel = choices.runsModel,
                 .inputs = choices.runsModel ? readInputs(specs, derivation.original) : std::vector<Feed>()});
            return [=, this, edition = state.edition] {
                savedEdition_ = edition;
                emit exported(replacesSource);
                emit modifiedChanged();
                emit reported("Exported", qt(result.summary()));
                if (then)
                    then();
            };
        } catch (const WrongExport& wrong) {
            return blame(wrong);
        }
    });
}

void Document::takeBack(const Culprit& culprit, const std::function<void()>& then) {
    if (refusesEdits())
        return;
    run([=, this, history = stepsTaken(), start = Workpiece{original_, firstTarget_}](const Progress& progress) {
        // The history stays as it is up to the step that applied the match.
        Workpiece work = start;
        auto guilty = history.begin();
        for (Workpiece next = work; guilty != history.end(); ++guilty, work = next)
            if (std::ranges::contains(fuselens::perform(next, *guilty, &prover_, progress).trail, culprit.key))
                break;
        if (guilty == history.end())
            throw Error("The history no longer holds {}.", culprit.place.text());

        const Step exception = steps::Except{culprit.place};
        fuselens::perform(work, exception, nullptr);
        std::vector<std::pair<Step, Workpiece>> done{{exception, work}};
        const Outcome outcome =
            fuselens::replay(work, {{guilty, history.end()}}, &prover_, progress,
                             [&](const Step& step, const Workpiece& result) { done.emplace_back(step, result); });
        return [=, this, kept = static_cast<int>(guilty - history.begin())] {
            history_.setIndex(kept);
            nextSelection_ = {{{culprit.key}}, true};
            for (const auto& [step, result] : done)
                push(step, result);
            tell(outcome);
            if (then)
                then();
        };
    });
}

} // namespace fuselens::ui
