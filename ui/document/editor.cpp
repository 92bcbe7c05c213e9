#include "ui/document/editor.h"

#include "core/optimize/optimization.h"
#include "core/session/survey/survey.h"
#include "ui/canvas/text.h"
#include "ui/document/document.h"

#include <algorithm>

namespace fuselens::ui {

bool Editor::refusesEdits() {
    if (document_.jobs().isRunning())
        emit document_.noted("A job is running. Wait for it to end, or cancel it.");
    return document_.jobs().isRunning();
}

void Editor::change(const Task& task, const std::function<void(const Outcome&)>& then) {
    if (refusesEdits())
        return;
    document_.jobs().run([=, this, before = document_.session(), draft = document_.draft()](const Progress& progress) {
        EditSession changing = before;
        std::vector<EditSession> done;
        const auto note = [&](const EditSession& after) { done.push_back(after); };
        if (draft)
            changing.perform(*draft, progress, note);
        Outcome outcome = task(changing, progress, note);
        return [this, then, done = std::move(done), outcome = std::make_shared<Outcome>(std::move(outcome))] {
            document_.history().add(done);
            then(*outcome);
        };
    });
}

void Editor::perform(const Step& step, Then then) {
    performAll({step}, then);
}

void Editor::performAll(const std::vector<Step>& all, Then then) {
    if (all.empty())
        return;
    const auto task = [all](EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        Outcome outcome = session.perform(all.front(), progress, afterStep);
        for (const Step& step : all | std::views::drop(1))
            outcome.merge(session.perform(step, progress, afterStep));
        return outcome;
    };
    change(task, [this, step = all.back(), then](const Outcome& outcome) {
        const Model& now = document_.session().model();
        if (const Finding* chosen = document_.selection().finding();
            chosen && then == Then::GoOn && document_.isSnapshotBehind()) {
            // If the step also removes the next finding, go to the one that has moved up into this position.
            const std::vector<const Finding*> before = document_.navigation().findingsInOrder();
            const std::size_t index = std::ranges::find(before, chosen) - before.begin();
            document_.whenShown([this, index, next = before[(index + 1) % before.size()]->key] {
                if (const auto left = document_.navigation().findingsInOrder(); !left.empty())
                    document_.navigation().goTo(
                        {{document_.snapshot()->survey.find(next) ? next : left[index % left.size()]->key}});
            });
        }
        if (std::holds_alternative<steps::ApplyMatches>(step) && outcome.trail.size() == 1 &&
            now.has(outcome.trail.front().result))
            document_.navigation().selectLater({.node = now[outcome.trail.front().result].producer}, false);
        if (appliesMatches(step))
            reportOutcome(outcome);
    });
}

void Editor::edit(const Edit& edit) {
    const auto task = [edit, inputs = document_.runChoices.inputs](EditSession& session, const Progress& progress,
                                                                   const EditSession::Listener& afterStep) {
        session.checkOn(inputs);
        try {
            return session.perform(edit, progress, afterStep);
        } catch (const Error& cause) {
            throw Error("{}", refusalOf(edit, cause));
        }
    };
    change(task, [this](const Outcome& outcome) { reportOutcome(outcome); });
}

void Editor::applyAll() {
    const auto task = [step = Step(steps::ApplyAll::byDefault(document_.fusions()))](
                          EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        Outcome outcome = session.perform(step, progress, afterStep);
        outcome.trail.clear();
        return outcome;
    };
    change(task, [this](const Outcome& outcome) { document_.summarise({outcome}); });
}

void Editor::prepare(const std::function<std::vector<Step>(const Revision&)>& stepsFor,
                     const std::function<void()>& then) {
    const auto task = [stepsFor](EditSession& session, const Progress& progress,
                                 const EditSession::Listener& afterStep) {
        for (const Step& step : stepsFor(session.revision()))
            session.perform(step, progress, afterStep);
        return Outcome();
    };
    change(task, [then](const Outcome& /*outcome*/) { then(); });
}

void Editor::apply(const std::vector<MatchKey>& matches, Then then) {
    if (matches.empty())
        return;
    const Fusion* fusion = matches.front().fusion;
    const auto all = document_.snapshot()->survey.applicable(fusion) | std::views::transform(&Finding::key);
    if (matches.size() > 1 && std::ranges::equal(matches, all))
        applyListed({fusion}, then);
    else
        confirmAndPerform(
            [matches](const Survey& survey, const Progress& /*progress*/) {
                return std::vector<Step>{steps::ApplyMatches::of(survey.revision().model, matches)};
            },
            matches, then);
}

void Editor::applyAllOf(const Fusion* fusion) {
    const Survey& survey = document_.snapshot()->survey;
    if (!survey.applicable(fusion).empty()) {
        applyListed({fusion}, Then::Stay);
        return;
    }
    // With nothing else to apply, the user means the slower matches.
    std::vector<MatchKey> slower;
    for (const Finding* finding : survey.listed())
        if (finding->key.fusion == fusion && finding->kind == Finding::Kind::Slower)
            slower.push_back(finding->key);
    confirmAndPerform([step = Step(steps::ApplyAll{{fusion->name}})](
                          const Survey& /*survey*/, const Progress& /*progress*/) { return std::vector{step}; },
                      slower, Then::Stay);
}

void Editor::tidy() {
    std::vector<const Fusion*> minor = document_.fusions();
    std::erase_if(minor, [](const Fusion* fusion) { return !fusion->isMinor || !fusion->assumes.empty(); });
    applyListed(minor, Then::Stay);
}

void Editor::applyListed(const std::vector<const Fusion*>& fusions, Then then) {
    std::vector<MatchKey> matches;
    for (const Fusion* fusion : fusions)
        matches.append_range(document_.snapshot()->survey.applicable(fusion) | std::views::transform(&Finding::key));
    confirmAndPerform(
        [fusions](const Survey& survey, const Progress& progress) { return stepsApplying(survey, fusions, progress); },
        matches, then);
}

void Editor::confirmAndPerform(const std::function<std::vector<Step>(const Survey&, const Progress&)>& stepsFor,
                               const std::vector<MatchKey>& matches, Then then) {
    if (refusesEdits() || document_.isBusy())
        return;
    document_.jobs().run([=, this, snapshot = document_.snapshot()](const Progress& progress) {
        return
            [this, then, all = stepsFor(snapshot->survey, progress), loss = ruledOutText(snapshot->survey, matches)] {
                if (loss.empty())
                    performAll(all, then);
                else
                    emit document_.askedToConfirm(qt(loss), [this, all, then] { performAll(all, then); });
            };
    });
}

void Editor::toggleExclusion(const Finding& finding, Then then) {
    if (refusesEdits() || document_.isBusy())
        return;
    perform(finding.kind == Finding::Kind::Excepted ? finding.remedies.front().step
                                                    : steps::Except::of(document_.model(), finding.key),
            then);
}

void Editor::replay(const std::function<Recipe(const Revision&)>& recipe, const std::function<void()>& then) {
    const auto task = [recipe, inputs = document_.runChoices.inputs](EditSession& session, const Progress& progress,
                                                                     const EditSession::Listener& afterStep) {
        session.checkOn(inputs);
        session.perform(Recipe{settingSteps(session.revision(), Revision())}, progress, afterStep);
        return session.perform(recipe(session.revision()), progress, afterStep);
    };
    change(task, [this, then](const Outcome& outcome) {
        reportOutcome(outcome);
        if (then)
            then();
    });
}

void Editor::takeBack(const Culprit& culprit, const std::function<void()>& then) {
    const auto task = [culprit](EditSession& session, const Progress& progress,
                                const EditSession::Listener& afterStep) {
        return session.takeBack(culprit, progress, afterStep);
    };
    change(task, [=, this](const Outcome& outcome) {
        const MatchKey key{document_.session().registry().findFusion(culprit.place.fusion), culprit.result};
        document_.navigation().selectLater({.findings = {key}});
        reportOutcome(outcome);
        then();
    });
}

void Editor::applyCandidate(const std::shared_ptr<const Optimization>& found, std::size_t candidate) {
    const auto task = [=](EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        session = found->apply(candidate, progress, afterStep);
        return Outcome();
    };
    change(task, [=, this](const Outcome& /*outcome*/) {
        // A candidate without steps has replaced none.
        document_.history().setIndex(static_cast<int>(found->stepCountOf(candidate)));
        const auto taken = std::make_shared<Optimization>(*found);
        taken->chosen = candidate;
        applied_ = {taken, document_.history().version()};
    });
}

std::shared_ptr<const Optimization> Editor::appliedOptimization() const {
    return applied_.second == document_.history().version() ? applied_.first : nullptr;
}

void Editor::reportOutcome(const Outcome& outcome) {
    const QString summary = qt(outcome.summary()).trimmed();
    emit document_.noted(QString(summary).replace(".\n", "\n").replace('\n', ". "));
    const auto isDoubtful = [](const Outcome::Edited& edit) {
        return !edit.warnings.empty() || (edit.check && edit.check->answer != CheckResult::Answer::Same);
    };
    if (!outcome.leftOut.empty())
        emit document_.reported("Some matches change the result, and were left out", summary);
    else if (!outcome.unchecked.empty())
        emit document_.reported("Some matches could not be checked", summary);
    else if (std::ranges::any_of(outcome.edits, isDoubtful))
        emit document_.reported("The edit is made, with a doubt", summary);
}

} // namespace fuselens::ui
