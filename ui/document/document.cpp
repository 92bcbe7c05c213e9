#include "ui/document/document.h"

#include "core/fusions/catalogue.h"
#include "core/io/read.h"
#include "core/io/source.h"
#include "ui/text.h"

#include <QUndoCommand>

#include <algorithm>
#include <utility>

namespace fuselens::ui {

/// Revisions are cheap to keep, so undo and redo are both one swap.
class Document::Command : public QUndoCommand {
public:
    Command(Document& document, Step step, State other)
        : QUndoCommand(qt(describe(step))), step(std::move(step)), document_(document), other_(std::move(other)) {}

    const Step step;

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
    connect(&edits_, &Worker::busyChanged, this, &Document::takeTurns);
}

void Document::inTurn(const std::function<void()>& action, bool writes) {
    if (isEditing()) {
        waiting_.emplace_back(action, writes);
        emit noted("This starts once the running job has ended.");
        return;
    }
    isWriting_ = writes;
    action();
}

void Document::takeTurns() {
    while (!isEditing() && !waiting_.empty()) {
        const Turn next = waiting_.front();
        waiting_.pop_front();
        inTurn(next.action, next.writes);
    }
}

void Document::run(const Worker::Job& job, bool writes) {
    inTurn([this, job] { edits_.start(job); }, writes);
}

void Document::cancel() {
    emit noted("Cancelled.");
    edits_.cancel();
}

bool Document::refusesEdits() {
    if (isEditing())
        emit noted("A job is running. Wait for it to end, or cancel it.");
    return isEditing();
}

void Document::open(const std::filesystem::path& path, const std::function<void()>& then) {
    load([path] { return readModel(path); }, then);
}

void Document::openCopy(const std::filesystem::path& copy, const std::filesystem::path& path,
                        const std::function<void()>& then) {
    const auto read = [copy, path] {
        Model model = readModel(copy);
        const auto source = std::make_shared<Source>(model.source());
        source->path = path;
        model.setSource(source);
        return model;
    };
    load(read, [this, then] {
        isSourceReplaced_ = true;
        savedEdition_ = 0;
        emit modifiedChanged();
        then();
    });
}

void Document::load(const std::function<Model()>& read, const std::function<void()>& then) {
    run([this, read, then, target = state_.work.target, fusions = fusions_](const Progress& progress) {
        const Workpiece work{read(), target};
        return [this, then, first = std::make_shared<Snapshot>(work, fusions, Viewpoint(), nullptr, progress)] {
            views_.cancel();
            original_ = first->work.model;
            originalNodeCount_ = first->nodeCount;
            savedEdition_ = ++lastEdition_;
            isSourceReplaced_ = false;
            state_ = {first->work, savedEdition_};
            history_.clear();
            firstTarget_ = first->work.target;
            trail_ = {};
            inputSpecs_.clear();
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
    inTurn([this] {
        run([this, path = original_.source().path, steps = recipe()](const Progress& progress) {
            Workpiece trial{readModel(path)};
            fuselens::replay(trial, steps, nullptr, progress);
            return [=, this] { open(path, [=, this] { replay([steps] { return steps; }); }); };
        });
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
    if (refusesEdits())
        return;
    run([this, step, before = state_.work](const Progress& progress) {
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
    if (refusesEdits() || isBusy())
        return;
    run([this, step, matches, snapshot = snapshot_](const Progress& /*progress*/) {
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

const Finding* Document::chosenMatch() const {
    const Finding* finding = selection_.findings.size() == 1 ? snapshot_->find(*selection_.findings.begin()) : nullptr;
    return finding && finding->match ? finding : nullptr;
}

void Document::toggleException(const Finding& finding) {
    if (refusesEdits() || isBusy())
        return;
    perform(finding.kind == Finding::Kind::Excepted ? finding.remedies.front().step
                                                    : steps::Except::of(model(), finding.key));
}

void Document::replay(const std::function<Recipe()>& recipe, const std::function<void()>& then) {
    if (refusesEdits())
        return;
    run([this, recipe, then, before = state_.work](const Progress& progress) {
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

Recipe Document::recipe() const {
    // The target may have come over from the model that was open before.
    Recipe recipe{settingSteps(Workpiece(), {.target = firstTarget_})};
    recipe.steps.append_range(stepsTaken());
    return recipe;
}

std::vector<Step> Document::stepsTaken() const {
    std::vector<Step> steps;
    steps.reserve(history_.index());
    for (int index = 0; index < history_.index(); ++index)
        steps.push_back(dynamic_cast<const Command&>(*history_.command(index)).step);
    return steps;
}

void Document::write(const std::filesystem::path& path, const std::function<void(const Progress&)>& job,
                     const std::function<void()>& then) {
    const auto writing = [=, this](const Progress& progress) {
        job(progress);
        return [=, this] {
            emit noted("Wrote " + qt(path.string()));
            if (then)
                then();
        };
    };
    run(writing, true);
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
