#include "ui/document/document.h"

#include "core/model/graph/draft.h"
#include "core/model/graph/source.h"

#include <QScopeGuard>

#include <utility>

namespace fuselens::ui {
namespace {

Model movedTo(Model model, const std::filesystem::path& path) {
    const auto source = std::make_shared<Source>(model.source());
    source->path = path;
    Draft moved(std::move(model));
    moved.setSource(source);
    return moved;
}

} // namespace

Document::Document() {
    const auto onBusyChanged = [this] {
        checks_.setPaused(isBusy());
        emit busyChanged();
    };
    connect(&jobs_, &Jobs::busyChanged, this, onBusyChanged);
    const auto yieldTimes = [this] { times_.setWaiting(isBusy() || checks_.isBusy() || !totals_.isComplete()); };
    connect(this, &Document::busyChanged, this, yieldTimes);
    connect(&checks_, &MatchChecks::busyChanged, this, yieldTimes);
    connect(&totals_, &Totals::changed, this, yieldTimes);
    connect(this, &Document::runtimeChanged, this, &Document::retimeMatches);
    connect(this, &Document::runChoicesChanged, this, &Document::retimeMatches);
    connect(&jobs_, &Jobs::progressed, this, &Document::progressed);
    connect(&jobs_, &Jobs::failed, this, &Document::failed);
    connect(&jobs_, &Jobs::noted, this, &Document::noted);
    connect(&snapshotMaker_, &Worker::busyChanged, this, onBusyChanged);
    connect(&snapshotMaker_, &Worker::progressed, this, &Document::progressed);
    connect(&snapshotMaker_, &Worker::failed, this, &Document::failed);
    connect(&history_, &History::sessionChanged, this, [this] {
        if (draft_ && draftBase_ != session().revision().registry)
            draft_.reset();
        navigation_.runShapes_.reset();
        isSnapshotBehind_ = true;
        refresh();
    });
    connect(&navigation_, &Navigation::changed, this, &Document::refresh);
    connect(&selection_, &Selection::changed, this, [this] {
        if (const Finding* finding = selection_.finding()) {
            checks_.prioritize(finding->key);
            times_.prioritize(finding->key);
        }
    });
}

bool Document::canCancel() const {
    return jobs_.isRunning() || (snapshotMaker_.isBusy() && !isSnapshotBehind_);
}

void Document::cancel() {
    if (jobs_.isRunning()) {
        jobs_.cancel();
    } else if (canCancel()) {
        navigation_.revertToShown();
        snapshotMaker_.cancel();
    }
}

void Document::open(const std::filesystem::path& path, const std::function<void()>& then) {
    load(path, path, then);
}

void Document::openCopy(const std::filesystem::path& copy, const std::filesystem::path& shownPath,
                        const std::function<void()>& then) {
    load(copy, shownPath, [this, then] {
        exporter_.isSourceReplaced = true;
        history_.markSaved(0);
        then();
    });
}

void Document::load(const std::filesystem::path& path, const std::filesystem::path& shownPath,
                    const std::function<void()>& then) {
    setDraft({});
    const Revision& now = session().revision();
    jobs_.run([=, this, target = now.target, registry = now.registry, enabled = fusions(),
               details = navigation_.details()](const Progress& progress) {
        Revision revision = EditSession::read(
            path, registry->targetFor(*RuntimeChoice::current(), target == Target::cpu ? "" : target), registry);
        if (shownPath != path)
            revision.model = movedTo(revision.model, shownPath);
        Viewpoint start = Viewpoint::firstOn(revision.model);
        start.details = details;
        return [this, then, first = std::make_shared<Snapshot>(revision, enabled, start, nullptr, progress)] {
            snapshotMaker_.cancel();
            exporter_.isSourceReplaced = false;
            history_.restart(EditSession(first->revision, checker_));
            navigation_.restart(first->viewpoint);
            afterSnapshot_.clear();
            runChoices = {};
            retimeMatches();
            findProblems();
            show(first);
            emit opened();
            history_.markSaved(history_.version());
            if (then)
                then();
        };
    });
}

void Document::reloadAndReplay() {
    // The steps are tried first, so that the open model stays if they fail on the new file.
    jobs_.whenIdle([this] {
        jobs_.run([this, before = session()](const Progress& progress) {
            const std::filesystem::path path = before.original().source().path;
            const Recipe steps = before.recipe();
            EditSession(EditSession::read(path, Target::cpu, before.revision().registry)).perform(steps, progress);
            return [=, this] {
                open(path, [=, this] { editor_.replay([steps](const Revision& /*start*/) { return Recipe(steps); }); });
            };
        });
    });
}

void Document::retimeMatches() {
    times_.restart({.dims = runChoices.options.dims, .inputs = runChoices.inputs});
}

void Document::findProblems() {
    problems_.clear();
    problemFinder_.start([this, model = session().original()](const Progress& progress) {
        return [this, problems = problemsOf(model, progress)] {
            problems_ = problems;
            emit problemsChecked();
        };
    });
}

std::vector<const Fusion*> Document::fusions() const {
    std::vector<const Fusion*> enabled = (draft_ ? draft_->second : session().revision().registry)->fusions();
    std::erase_if(enabled, [this](const Fusion* fusion) { return disabled_.contains(fusion->name); });
    return enabled;
}

void Document::setEnabled(const Fusion& fusion, bool isEnabled) {
    if (isEnabled)
        disabled_.erase(fusion.name);
    else
        disabled_.insert(fusion.name);
    isSnapshotBehind_ = true;
    refresh();
}

void Document::setDraft(const std::optional<steps::UseRules>& rules) {
    if (!rules && !draft_)
        return;
    draft_.reset();
    isSnapshotBehind_ = true;
    const auto showIt = qScopeGuard([this] { refresh(); });
    if (!rules)
        return;
    Revision trial = session().revision();
    draftBase_ = trial.registry;
    fuselens::perform(trial, *rules, nullptr);
    draft_.emplace(*rules, trial.registry);
}

void Document::refresh() {
    Revision revision = session().revision();
    revision.registry = draft_ ? draft_->second : revision.registry;
    navigation_.updateViewpoint();
    snapshotMaker_.start([this, earlier = snapshot_, revision = std::move(revision), enabled = fusions(),
                          shown = navigation_.viewpoint(),
                          applied = session().record().applied](const Progress& progress) {
        return [this, snapshot = std::make_shared<Snapshot>(revision, enabled, shown, earlier.get(), progress,
                                                            applied)] { show(snapshot); };
    });
}

void Document::whenShown(const std::function<void()>& action) {
    if (isSnapshotBehind_)
        afterSnapshot_.push_back(action);
    else
        action();
}

void Document::summarise(LastAction lastAction) {
    whenShown([this, lastAction = std::move(lastAction)] {
        emit noted({});
        emit summarised(lastAction);
    });
}

void Document::show(SnapshotPtr snapshot) {
    const bool isSameView = snapshot_ && snapshot->continues(*snapshot_);
    auto [picked, isRevealed] =
        std::exchange(navigation_.nextSelection_, {}).value_or(std::pair(selection_.items(), false));
    SnapshotPtr old = std::exchange(snapshot_, std::move(snapshot));
    const bool hasNewStep = std::exchange(isSnapshotBehind_, false);
    selection_.follow(snapshot_);
    checks_.follow(snapshot_);
    if (hasNewStep)
        totals_.follow();
    times_.follow(snapshot_);
    emit snapshotChanged(isSameView);
    selection_.set(std::move(picked));
    if (isRevealed)
        emit navigation_.revealRequested();
    for (const auto& action : std::exchange(afterSnapshot_, {}))
        action();
    // Freeing a large snapshot takes longer than a frame, so another thread does it.
    disposer_.start([old = std::move(old)](const Progress& /*progress*/) { return [] {}; });
}

} // namespace fuselens::ui
