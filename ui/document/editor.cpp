#include "ui/document/editor.h"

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
    const auto task = [step](EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        return session.perform(step, progress, afterStep);
    };
    change(task, [this, step, then](const Outcome& outcome) {
        const Model& now = document_.session().model();
        if (const Finding* chosen = document_.selection().finding();
            chosen && then == Then::GoOn && document_.isSnapshotBehind()) {
            // If the step also removes the next finding, go to the one that has moved up into this position.
            const Survey& before = document_.snapshot()->survey;
            const std::size_t index = before.indexOf(*chosen);
            document_.whenShown([this, index, next = before.listed()[(index + 1) % before.listed().size()]->key] {
                const Survey& after = document_.snapshot()->survey;
                if (const auto& left = after.listed(); !left.empty())
                    document_.navigation().goTo({{after.find(next) ? next : left[index % left.size()]->key}});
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
    const auto task = [step = Step(steps::ApplyAll{withoutAssumptions(document_.fusions())})](
                          EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        Outcome outcome = session.perform(step, progress, afterStep);
        outcome.trail.clear();
        return outcome;
    };
    change(task, [this](const Outcome& outcome) { document_.summarise({outcome}); });
}

void Editor::apply(const std::vector<MatchKey>& matches, Then then) {
    const Fusion* fusion = matches.empty() ? nullptr : matches.front().fusion;
    // A step that covers all of a fusion names no node, so that it can be replayed on any export.
    if (matches.size() > 1 && std::ranges::count(matches, fusion, &MatchKey::fusion) == std::ssize(matches) &&
        document_.snapshot()->survey.applicable(fusion).size() == matches.size())
        confirmAndPerform(steps::ApplyAll{{fusion->name}}, matches, then);
    else if (fusion)
        confirmAndPerform(steps::ApplyMatches::of(document_.model(), matches), matches, then);
}

void Editor::applyAllOf(const Fusion* fusion) {
    const auto findings = document_.snapshot()->survey.applicable(fusion);
    confirmAndPerform(steps::ApplyAll{{fusion->name}},
                      {std::from_range, findings | std::views::transform(&Finding::key)});
}

void Editor::tidy() {
    std::vector<const Fusion*> minor = document_.fusions();
    std::erase_if(minor, [](const Fusion* fusion) { return !fusion->isMinor; });
    std::vector<MatchKey> matches;
    for (const Fusion* fusion : minor)
        matches.append_range(document_.snapshot()->survey.applicable(fusion) | std::views::transform(&Finding::key));
    confirmAndPerform(steps::ApplyAll{withoutAssumptions(minor)}, matches);
}

void Editor::confirmAndPerform(const Step& step, const std::vector<MatchKey>& matches, Then then) {
    if (refusesEdits() || document_.isBusy())
        return;
    document_.jobs().run([this, step, matches, then, snapshot = document_.snapshot()](const Progress& /*progress*/) {
        return [this, step, then, loss = ruledOutText(snapshot->survey, matches)] {
            if (loss.empty())
                perform(step, then);
            else
                emit document_.askedToConfirm(qt(loss), [this, step, then] { perform(step, then); });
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
    const auto task = [recipe](EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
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
