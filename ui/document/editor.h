// Changes the document's model by fusions, edits and recipes. Each change runs as a background job on a copy of the
// session, and enters the history only if it succeeds.
#pragma once

#include "core/session/edit_session.h"
#include "core/session/survey/survey.h"
#include "ui/document/last_action.h"

namespace fuselens::ui {

class Document;

class Editor {
public:
    /// Where the selection is after a step: on the new node, or on the next finding.
    enum class Then { Stay, GoOn };

    explicit Editor(Document& document) : document_(document) {}

    void perform(const Step& step, Then then = Then::Stay);
    /// The edit is checked on the inputs that the user has given.
    void edit(const Edit& edit);
    /// Applies all fusions that are switched on and assume nothing.
    void applyAll();
    /// Takes steps as the start of a longer task, and calls `then` in place of a report. `stepsFor` runs in the
    /// background.
    void prepare(const std::function<std::vector<Step>(const Revision&)>& stepsFor, const std::function<void()>& then);
    /// These three ask for confirmation if other matches would be lost. `tidy` applies all minor fusions.
    void apply(const std::vector<MatchKey>& matches, Then then = Then::Stay);
    void applyAllOf(const Fusion* fusion);
    void tidy();
    /// Excludes the match from all later fusing, or allows it again if it is excluded.
    void toggleExclusion(const Finding& finding, Then then = Then::Stay);
    /// Performs the steps of a recipe. `recipe` is called in the background, and `then` if all steps succeed.
    void replay(const std::function<Recipe(const Revision&)>& recipe, const std::function<void()>& then = {});
    /// Replays the history with the match excluded, and calls `then` on success.
    void takeBack(const Culprit& culprit, const std::function<void()>& then);
    /// Takes the steps of a candidate, in place of any that came after the optimization's start.
    void applyCandidate(const std::shared_ptr<const Optimization>& found, std::size_t candidate);
    /// The optimization that the present model is the chosen candidate of, or null.
    std::shared_ptr<const Optimization> appliedOptimization() const;

private:
    /// A task changes a copy of the session, and calls the listener after each step.
    using Task = std::function<Outcome(EditSession&, const Progress&, const EditSession::Listener&)>;

    /// True while a job is running, in which case it also tells the user.
    bool refusesEdits();
    /// Runs the task in the background, adds its steps to the history, and calls `then`.
    void change(const Task& task, const std::function<void(const Outcome&)>& then);
    void performAll(const std::vector<Step>& all, Then then);
    /// Applies the applicable matches of these fusions, and none of their alternatives.
    void applyListed(const std::vector<const Fusion*>& fusions, Then then);
    /// `stepsFor` is called in the background, and gives the steps that apply the `matches`.
    void confirmAndPerform(const std::function<std::vector<Step>(const Survey&, const Progress&)>& stepsFor,
                           const std::vector<MatchKey>& matches, Then then);
    void reportOutcome(const Outcome& outcome);

    Document& document_;
    /// With the History::version that it has led to.
    std::pair<std::shared_ptr<const Optimization>, int> applied_;
};

} // namespace fuselens::ui
