// The part of Document that takes steps.
#include "core/session/survey/explanations.h"
#include "ui/canvas/text.h"
#include "ui/document/document.h"

#include <algorithm>

namespace fuselens::ui {

bool Document::refusesEdits() {
    if (jobs_.isRunning())
        emit noted("A job is running. Wait for it to end, or cancel it.");
    return jobs_.isRunning();
}

void Document::change(const Task& task, const std::function<void(const Outcome&)>& then) {
    if (refusesEdits())
        return;
    jobs_.run([=, this, before = session(), draft = draft_](const Progress& progress) {
        EditSession changing = before;
        std::vector<EditSession> done;
        const auto note = [&](const EditSession& after) { done.push_back(after); };
        if (draft)
            changing.perform(draft->first, progress, note);
        Outcome outcome = task(changing, progress, note);
        return [this, then, done = std::move(done), outcome = std::make_shared<Outcome>(std::move(outcome))] {
            history_.add(done);
            then(*outcome);
        };
    });
}

void Document::perform(const Step& step, Then then) {
    const auto task = [step](EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        return session.perform(step, progress, afterStep);
    };
    change(task, [this, step, then](const Outcome& outcome) {
        const Model& now = session().model();
        if (const Finding* chosen = selection_.finding(); chosen && then == Then::GoOn && isSnapshotBehind_) {
            // The next one may go with the step. Then it is the one that has moved up.
            const std::size_t index = snapshot_->survey.indexOf(*chosen);
            const auto& listed = snapshot_->survey.listed();
            whenShown([this, index, next = listed[(index + 1) % listed.size()]->key] {
                if (const auto& left = snapshot_->survey.listed(); !left.empty())
                    goTo({{snapshot_->survey.find(next) ? next : left[index % left.size()]->key}});
            });
        }
        if (std::holds_alternative<steps::ApplyMatches>(step) && outcome.trail.size() == 1 &&
            now.has(outcome.trail.front().result))
            nextSelection_ = {{.node = now[outcome.trail.front().result].producer}, false};
        if (appliesMatches(step))
            tell(outcome);
    });
}

void Document::edit(const Edit& edit) {
    const auto task = [edit, specs = inputSpecs_](EditSession& session, const Progress& progress,
                                                  const EditSession::Listener& afterStep) {
        session.checkOn(session.inputsIn(specs));
        try {
            return session.perform(edit, progress, afterStep);
        } catch (const Error& cause) {
            throw Error("{}", refusalOf(edit, cause));
        }
    };
    change(task, [this](const Outcome& outcome) { tell(outcome); });
}

void Document::applyAll() {
    const auto task = [step = Step(steps::ApplyAll{withoutAssumptions(fusions())})](
                          EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        Outcome outcome = session.perform(step, progress, afterStep);
        outcome.trail.clear();
        return outcome;
    };
    change(task, [this](const Outcome& outcome) { summarise({outcome}); });
}

void Document::apply(const std::vector<MatchKey>& matches, Then then) {
    const Fusion* fusion = matches.empty() ? nullptr : matches.front().fusion;
    // A step that covers all of a fusion names no node, so that it can be replayed on any export.
    if (matches.size() > 1 && std::ranges::count(matches, fusion, &MatchKey::fusion) == std::ssize(matches) &&
        snapshot_->survey.applicable(fusion).size() == matches.size())
        performIfAgreed(steps::ApplyAll{{fusion->name}}, matches, then);
    else if (fusion)
        performIfAgreed(steps::ApplyMatches::of(model(), matches), matches, then);
}

void Document::applyAllOf(const Fusion* fusion) {
    std::vector<MatchKey> matches;
    for (const Finding* finding : snapshot_->survey.applicable(fusion))
        matches.push_back(finding->key);
    performIfAgreed(steps::ApplyAll{{fusion->name}}, matches);
}

void Document::tidy() {
    std::vector<const Fusion*> minor = fusions();
    std::erase_if(minor, [](const Fusion* fusion) { return !fusion->isMinor; });
    std::vector<MatchKey> matches;
    for (const Fusion* fusion : minor)
        matches.append_range(snapshot_->survey.applicable(fusion) | std::views::transform(&Finding::key));
    performIfAgreed(steps::ApplyAll{withoutAssumptions(minor)}, matches);
}

void Document::performIfAgreed(const Step& step, const std::vector<MatchKey>& matches, Then then) {
    if (refusesEdits() || isBusy())
        return;
    jobs_.run([this, step, matches, then, snapshot = snapshot_](const Progress& /*progress*/) {
        return [this, step, then, loss = lossText(snapshot->survey, matches)] {
            if (loss.empty())
                perform(step, then);
            else
                emit askedToConfirm(qt(loss), [this, step, then] { perform(step, then); });
        };
    });
}

void Document::toggleException(const Finding& finding, Then then) {
    if (refusesEdits() || isBusy())
        return;
    perform(finding.kind == Finding::Kind::Excepted ? finding.remedies.front().step
                                                    : steps::Except::of(model(), finding.key),
            then);
}

void Document::replay(const std::function<Recipe(const Revision&)>& recipe, const std::function<void()>& then) {
    const auto task = [recipe](EditSession& session, const Progress& progress, const EditSession::Listener& afterStep) {
        session.perform(Recipe{settingSteps(session.revision(), Revision())}, progress, afterStep);
        return session.perform(recipe(session.revision()), progress, afterStep);
    };
    change(task, [this, then](const Outcome& outcome) {
        tell(outcome);
        if (then)
            then();
    });
}

void Document::takeBack(const Culprit& culprit, const std::function<void()>& then) {
    const auto task = [culprit](EditSession& session, const Progress& progress,
                                const EditSession::Listener& afterStep) {
        return session.takeBack(culprit, progress, afterStep);
    };
    change(task, [=, this](const Outcome& outcome) {
        const MatchKey key{session().registry().findFusion(culprit.place.fusion), culprit.result};
        nextSelection_ = {{.findings = {key}}, true};
        tell(outcome);
        if (then)
            then();
    });
}

void Document::tell(const Outcome& outcome) {
    const QString summary = qt(outcome.summary()).trimmed();
    emit noted(QString(summary).replace(".\n", "\n").replace('\n', ". "));
    const auto isDoubtful = [](const Outcome::Edited& edit) {
        return !edit.warnings.empty() || (edit.check && edit.check->answer != CheckResult::Answer::Same);
    };
    if (!outcome.leftOut.empty())
        emit reported("Some matches change the result, and were left out", summary);
    else if (!outcome.unchecked.empty())
        emit reported("Some matches could not be checked", summary);
    else if (std::ranges::any_of(outcome.edits, isDoubtful))
        emit reported("The edit is made, with a doubt", summary);
}

} // namespace fuselens::ui
