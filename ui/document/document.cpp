#include "ui/document/document.h"

#include "core/fusions/catalogue.h"
#include "core/io/read.h"
#include "core/io/write.h"
#include "ui/text.h"

#include <QFileInfo>
#include <QUndoCommand>

#include <algorithm>
#include <utility>

namespace fuselens::ui {

/// Revisions are cheap to keep, so undo and redo are both one swap.
class Document::Command : public QUndoCommand {
public:
    Command(Document& document, Step step, State other)
        : QUndoCommand(qt(describe(step))), step(std::move(step)), edition(other.edition), document_(document),
          other_(std::move(other)) {}

    const Step step;
    /// Of the model after it.
    const int edition;

    void undo() override { redo(); }
    void redo() override {
        std::swap(document_.state_, other_);
        emit document_.modifiedChanged();
        document_.refresh();
    }

private:
    Document& document_;
    State other_;
};

Document::Document() : fusions_(catalogue()) {
    for (const Worker* worker : {&edits_, &views_}) {
        connect(worker, &Worker::progressed, this, &Document::progressed);
        connect(worker, &Worker::failed, this, &Document::failed);
        connect(worker, &Worker::busyChanged, this, [this] {
            proofs_.setPaused(isBusy());
            emit busyChanged();
        });
    }
}

void Document::open(const std::filesystem::path& path, const std::function<void()>& then) {
    const Workpiece settings{.target = state_.work.target};
    edits_.start([this, path, then, settings, fusions = fusions_](const Progress& progress) {
        Workpiece work = settings;
        work.model = readModel(path);
        return [this, then, first = std::make_shared<Snapshot>(work, fusions, Viewpoint(), nullptr, progress)] {
            views_.cancel();
            original_ = first->work.model;
            originalNodeCount_ = first->nodeCount;
            savedEdition_ = ++lastEdition_;
            state_ = {first->work, savedEdition_};
            history_.clear();
            firstTarget_ = first->work.target;
            trail_ = {};
            nextSelection_.emplace();
            findProblems();
            show(first);
            emit opened();
            emit modifiedChanged();
            if (then)
                then();
        };
    });
}

void Document::reopenAndRepeat() {
    // The steps are tried first, so that what is open stays if the new file does not take them.
    edits_.start([this, path = original_.source().path, steps = recipe()](const Progress& progress) {
        Workpiece trial{readModel(path)};
        fuselens::replay(trial, steps, nullptr, progress);
        return [=, this] { open(path, [=, this] { replay([steps] { return steps; }); }); };
    });
}

void Document::findProblems() {
    problems_.clear();
    checks_.start([this, model = original_](const Progress& progress) {
        return [this, problems = problemsOf(model, progress)] {
            problems_ = problems;
            emit checked();
        };
    });
}

void Document::perform(const Step& step) {
    if (isEditing())
        return;
    edits_.start([this, step, before = state_.work](const Progress& progress) {
        Workpiece work = before;
        const Outcome outcome = fuselens::perform(work, step, &prover_, progress);
        return [this, step, work, outcome] {
            if (!appliesMatches(step)) {
                push(step, work);
                return;
            }
            const std::vector<MatchKey>& keys = outcome.appliedMatches;
            if (keys.size() == 1 && !work.model[keys.front().result].removed)
                nextSelection_ = {{.node = work.model[keys.front().result].producer}, false};
            if (outcome.appliedCount() > 0)
                push(keys.empty() ? step : steps::ApplyMatches::of(state_.work.model, keys), work);
            tell(outcome);
        };
    });
}

void Document::apply(const std::vector<MatchKey>& matches) {
    const Fusion* fusion = matches.empty() ? nullptr : matches.front().fusion;
    const auto isOffered = [&](const Finding& f) {
        return f.key.fusion == fusion && f.kind == Finding::Kind::Applicable;
    };
    // A step that covers all of a fusion names no node, so that it can be replayed on any export.
    if (matches.size() > 1 && std::ranges::count(matches, fusion, &MatchKey::fusion) == std::ssize(matches) &&
        std::ranges::count_if(snapshot_->findings, isOffered) == std::ssize(matches))
        performIfAgreed(steps::ApplyAll{{fusion}}, matches);
    else if (fusion)
        performIfAgreed(steps::ApplyMatches::of(model(), matches), matches);
}

void Document::applyAllOf(const Fusion* fusion) {
    std::vector<MatchKey> matches;
    for (const Finding& finding : snapshot_->findings)
        if (finding.key.fusion == fusion && finding.kind == Finding::Kind::Applicable)
            matches.push_back(finding.key);
    performIfAgreed(steps::ApplyAll{{fusion}}, matches);
}

void Document::performIfAgreed(const Step& step, const std::vector<MatchKey>& matches) {
    if (isBusy())
        return;
    edits_.start([this, step, matches, snapshot = snapshot_](const Progress& /*progress*/) {
        return [this, step, loss = lossText(snapshot->work, matches, snapshot->findings)] {
            if (loss.empty())
                perform(step);
            else
                emit askedToConfirm(qt(loss), [this, step] { perform(step); });
        };
    });
}

std::vector<MatchKey> Document::applicableSelection() const {
    const auto isApplicable = [this](MatchKey key) { return snapshot_->find(key)->kind == Finding::Kind::Applicable; };
    return selection_.findings | std::views::filter(isApplicable) | std::ranges::to<std::vector>();
}

void Document::replay(const std::function<Recipe()>& recipe, const std::function<void()>& then) {
    edits_.start([this, recipe, then, before = state_.work](const Progress& progress) {
        std::vector<std::pair<Step, Workpiece>> done;
        const auto note = [&](const Step& step, const Workpiece& result) { done.emplace_back(step, result); };

        Workpiece work = before;
        fuselens::replay(work, {settingSteps(before, Workpiece())}, nullptr, progress, note);
        const Outcome outcome = fuselens::replay(work, recipe(), &prover_, progress, note);
        return [this, done, outcome, then] {
            for (const auto& [step, result] : done)
                push(step, result);
            tell(outcome);
            if (then)
                then();
        };
    });
}

Recipe Document::recipe(int sinceEdition) const {
    // The target may have come over from the model that was open before.
    Recipe recipe{settingSteps(Workpiece(), {.target = firstTarget_})};
    for (int index = 0; index < history_.index(); ++index)
        if (const auto& done = dynamic_cast<const Command&>(*history_.command(index));
            done.edition > sinceEdition || isSetting(done.step))
            recipe.steps.push_back(done.step);
    return recipe;
}

void Document::exportTo(const std::filesystem::path& path, Weights weights, const std::function<void()>& then) {
    edits_.start([this, path, weights, then, state = state_, original = original_](const Progress& progress) {
        ExportReport report = exportModel(state.work.model, original, path, {.progress = progress, .weights = weights});
        report.warnings.append_range(targetWarnings(state.work));
        return [this, then, report, edition = state.edition] {
            savedEdition_ = edition;
            emit exported(QFileInfo(report.path) == QFileInfo(original_.source().path));
            emit modifiedChanged();
            emit reported("Exported", qt(report.summary()));
            if (then)
                then();
        };
    });
}

void Document::write(const std::filesystem::path& path, const std::function<void(const Progress&)>& job,
                     const std::function<void()>& then) {
    run([=, this](const Progress& progress) {
        job(progress);
        return [=, this] {
            emit noted("Wrote " + qt(path.string()));
            if (then)
                then();
        };
    });
}

void Document::push(const Step& step, const Workpiece& result) {
    history_.push(new Command(*this, step, {result, isSetting(step) ? state_.edition : ++lastEdition_}));
}

void Document::tell(const Outcome& outcome) {
    const QString summary = qt(outcome.summary()).trimmed();
    emit noted(QString(summary).replace('\n', ". "));
    if (!outcome.leftOut.empty())
        emit reported("Some matches change the result, and were left out", summary);
    else if (!outcome.unchecked.empty())
        emit reported("Some matches could not be checked", summary);
}

void Document::setEnabled(const Fusion* fusion, bool isEnabled) {
    const auto isOn = [&](const Fusion* f) { return f == fusion ? isEnabled : std::ranges::contains(fusions_, f); };
    fusions_ = catalogue() | std::views::filter(isOn) | std::ranges::to<std::vector>();
    refresh();
}

void Document::refresh() {
    views_.start([this, earlier = snapshot_, work = state_.work, fusions = fusions_,
                  shown = viewpoint()](const Progress& progress) {
        return [this, snapshot = std::make_shared<Snapshot>(work, fusions, shown, earlier.get(), progress)] {
            show(snapshot);
        };
    });
}

void Document::show(SnapshotPtr snapshot) {
    const bool isSameView = snapshot_ && &model().source() == &snapshot->work.model.source() &&
                            snapshot_->viewpoint.resembles(snapshot->viewpoint);
    auto [selection, isRevealed] = std::exchange(nextSelection_, {}).value_or(std::pair(selection_, false));
    SnapshotPtr old = std::exchange(snapshot_, std::move(snapshot));
    selection_ = {};
    proofs_.follow(snapshot_);
    emit snapshotChanged(isSameView);
    select(std::move(selection));
    if (isRevealed)
        emit revealRequested();
    // Freeing a large one takes longer than a frame.
    disposals_.start([old = std::move(old)](const Progress& /*progress*/) { return [] {}; });
}

} // namespace fuselens::ui
