#include "ui/document/document.h"

#include "core/fusions/catalogue.h"
#include "core/io/read.h"
#include "core/io/write.h"
#include "ui/text.h"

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
}

void Document::open(const std::filesystem::path& path) {
    const Workpiece settings{.target = state_.work.target};
    edits_.start([this, path, settings, fusions = fusions_](const Progress& progress) {
        Workpiece work = settings;
        work.model = readModel(path);
        const auto first =
            std::make_shared<Snapshot>(work, fusions, Model::mainGraph, std::vector<std::uint32_t>(), progress);
        return [this, first, problems = problemsOf(work.model)] {
            views_.cancel();
            history_.clear();
            original_ = first->work.model;
            originalNodeCount_ = first->nodeCount;
            state_ = {first->work, savedEdition_};
            firstTarget_ = first->work.target;
            graph_ = Model::mainGraph;
            nextSelection_.emplace();
            show(first);
            emit opened();
            emit modifiedChanged();
            if (!problems.empty())
                emit reported("This model can be viewed, but not exported", qt(joined(problems, "\n")));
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

void Document::replay(const std::filesystem::path& recipeFile) {
    edits_.start([this, recipeFile, before = state_.work](const Progress& progress) {
        std::vector<std::pair<Step, Workpiece>> done;
        const auto note = [&](const Step& step, const Workpiece& result) { done.emplace_back(step, result); };
        const Recipe recipe = Recipe::read(recipeFile);
        Workpiece work = before;
        fuselens::replay(work, {settingSteps(before, Workpiece())}, nullptr, progress, note);
        const Outcome outcome = fuselens::replay(work, recipe, &prover_, progress, note);
        return [this, done, outcome] {
            for (const auto& [step, result] : done)
                push(step, result);
            tell(outcome);
        };
    });
}

Recipe Document::recipe() const {
    // The target may have come over from the model that was open before.
    Recipe recipe{settingSteps(Workpiece(), {.target = firstTarget_})};
    for (int index = 0; index < history_.index(); ++index)
        recipe.steps.push_back(dynamic_cast<const Command&>(*history_.command(index)).step);
    return recipe;
}

void Document::exportTo(const std::filesystem::path& path, const std::function<void()>& then) {
    edits_.start([this, path, then, state = state_, original = original_](const Progress& progress) {
        ExportReport report = exportModel(state.work.model, original, path, {.progress = progress});
        report.warnings.append_range(targetWarnings(state.work));
        return [this, then, report, edition = state.edition] {
            savedEdition_ = edition;
            emit modifiedChanged();
            emit reported("Exported", qt(report.summary()));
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

void Document::showGraph(GraphId graph) {
    graph_ = graph;
    refresh();
}

void Document::select(Emphasis selection) {
    selection_ = std::move(selection);
    std::erase_if(selection_.findings, [this](MatchKey key) { return !snapshot_->find(key); });
    if (selection_.node.index >= model().nodeIdLimit() || model()[selection_.node].removed)
        selection_.node = {};
    if (selection_.value.index >= model().valueIdLimit() || model()[selection_.value].removed)
        selection_.value = {};
    if (!selection_.findings.empty())
        proofs_.hurry(*selection_.findings.begin());
    emit selectionChanged();
}

void Document::goTo(const Emphasis& selection) {
    select(selection);
    GraphId graph = graph_;
    if (selection_.findings.size() == 1)
        graph = model()[selection_.findings.begin()->result].graph;
    else if (selection_.node || selection_.value)
        graph = selection_.node ? model()[selection_.node].graph : model()[selection_.value].graph;
    if (graph == snapshot_->graph) {
        emit revealRequested();
        return;
    }
    nextSelection_ = {selection_, true};
    showGraph(graph);
}

void Document::refresh() {
    const auto cuts = graph_ == snapshot_->graph ? snapshot_->scene.cuts : std::vector<std::uint32_t>();
    views_.start([this, cuts, work = state_.work, fusions = fusions_, graph = graph_](const Progress& progress) {
        return [this, snapshot = std::make_shared<Snapshot>(work, fusions, graph, cuts, progress)] { show(snapshot); };
    });
}

void Document::show(SnapshotPtr snapshot) {
    const bool isSameGraph =
        snapshot_ && snapshot_->graph == snapshot->graph && &model().source() == &snapshot->work.model.source();
    auto [selection, isRevealed] = std::exchange(nextSelection_, {}).value_or(std::pair(selection_, false));
    snapshot_ = std::move(snapshot);
    selection_ = {};
    proofs_.follow(snapshot_);
    emit snapshotChanged(isSameGraph);
    select(std::move(selection));
    if (isRevealed)
        emit revealRequested();
}

} // namespace fuselens::ui
