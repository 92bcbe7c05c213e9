// An EditSession holds one model and the steps taken on it. The window, the command line and the public Session all
// work through it. A copy is cheap and independent, which is how undo and background work are done. Any method that
// takes a Progress can be cancelled through it; like an Error, that leaves the session unchanged.
#pragma once

#include "core/compare/compare_models.h"
#include "core/session/checked_export.h"
#include "core/session/steps/recipe.h"

namespace fuselens {

class EditSession {
public:
    /// Called with the session after each step of a longer piece of work.
    using Listener = std::function<void(const EditSession&)>;
    using Work = std::variant<Step, Recipe>;

    /// Without a `checker`, matches are applied unchecked. Copies share it.
    explicit EditSession(Revision start, std::shared_ptr<MatchChecker> checker = nullptr);
    /// Throws Error naming the file and the cause.
    static Revision read(const std::filesystem::path& path, const std::string& target = Target::cpu,
                         const RegistryPtr& registry = Registry::builtIn());

    /// The model as it was opened.
    const Model& original() const { return start_.model; }
    /// What the model is compared with: the original, or the model after the last edit that changed its results or its
    /// interface. Shrinking does not count as such an edit.
    const Model& reference() const { return revision_.reference(original()); }
    const Revision& revision() const { return revision_; }
    const Model& model() const { return revision_.model; }
    const Registry& registry() const { return *revision_.registry; }
    /// A step that applied nothing does not count.
    std::size_t stepCount() const { return taken_.size(); }
    const Step& step(std::size_t index) const { return taken_[{static_cast<std::uint32_t>(index)}].step; }
    /// The steps taken, preceded by steps that reproduce the initial settings.
    Recipe recipe() const;
    /// The combined outcome of all steps, without its trail.
    const Outcome& record() const;

    /// Switches to another registry. Steps that were already taken keep the one that they had.
    void use(RegistryPtr registry) { revision_.use(std::move(registry)); }
    /// Sets the inputs on which edits are checked. Inputs that do not fit the model are ignored.
    void checkOn(std::vector<Feed> inputs) { revision_.inputs = std::move(inputs); }
    /// Takes a step, or all steps of a recipe. A recipe starts from the current settings.
    Outcome perform(const Work& work, const Progress& progress = {}, const Listener& afterStep = {});
    /// Replays the history without the culprit's match, which stays excluded. Steps before the one that applied it are
    /// kept, and `afterStep` is called for the rest.
    Outcome takeBack(const Culprit& culprit, const Progress& progress = {}, const Listener& afterStep = {});

    /// Replays the history on a copy, and calls `onMatch` for each match.
    void retrace(const decltype(Revision::onMatch)& onMatch, const Progress& progress) const;
    /// Runs the reference and the present model on the same inputs.
    Comparison verify(ComparisonOptions options = {}) const;
    /// Writes the model unless the file is shown to be wrong. Throws as `exportChecked` does.
    CheckedExport exportTo(const std::filesystem::path& path, const CheckedExportOptions& options) const;
    /// Writes what `work` makes of the model, without the matches that would make the file wrong.
    Delivery exportAfter(const Work& work, const std::filesystem::path& path,
                         const CheckedExportOptions& options) const;

private:
    struct Taken {
        Step step;
        RegistryPtr registry;
        std::shared_ptr<const Outcome> record;
    };

    Outcome carryOut(Revision& revision, const Work& work, const Progress& progress,
                     const StepListener& afterStep = {}) const;
    /// Takes a recorded step again, with the registry that it had.
    Outcome repeat(Revision& revision, const Taken& taken, const Progress& progress) const;

    Revision start_;
    Revision revision_;
    Arena<Id<Taken>, Taken> taken_;
    std::shared_ptr<MatchChecker> checker_;
};

} // namespace fuselens
