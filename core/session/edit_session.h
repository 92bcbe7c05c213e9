#pragma once

#include "core/compare/compare_models.h"
#include "core/session/checked_export.h"
#include "core/session/steps/recipe.h"

namespace fuselens {

/// One model and what has been done to it. The window, the command line and the public Session all work through this.
/// A copy is cheap and independent, so keeping one is how to undo and how to work in the background. Whatever takes a
/// Progress can be cancelled through that; like an Error, this leaves the session as it was.
class EditSession {
public:
    /// Hears of the session after each step that a longer piece of work takes.
    using Listener = std::function<void(const EditSession&)>;
    using Work = std::variant<Step, Recipe>;

    /// Without a `checker`, matches are applied unchecked. Copies share it.
    explicit EditSession(Revision start, std::shared_ptr<MatchChecker> checker = nullptr);
    /// Throws Error naming the file and the cause.
    static Revision read(const std::filesystem::path& path, const std::string& target = Target::cpu,
                         const RegistryPtr& registry = Registry::builtIn());

    /// The model as it was opened.
    const Model& original() const { return start_.model; }
    /// What the model is compared with: the original, or the last edit that changed its results or its interface,
    /// unless that only shrank it.
    const Model& reference() const { return revision_.reference(original()); }
    const Revision& revision() const { return revision_; }
    const Model& model() const { return revision_.model; }
    const Registry& registry() const { return *revision_.registry; }
    /// A step that applied nothing does not count.
    std::size_t stepCount() const { return taken_.size(); }
    const Step& step(std::size_t index) const { return taken_[{static_cast<std::uint32_t>(index)}].step; }
    /// The steps, after those that give the settings of the start.
    Recipe recipe() const;
    /// What the steps have come to together, without the trail.
    const Outcome& record() const;

    /// From here on. Steps that have been taken keep the registry that they had.
    void use(RegistryPtr registry) { revision_.use(std::move(registry)); }
    /// As `readInputs` does, for the model as it is, or else for it before its inputs were edited.
    std::vector<Feed> inputsIn(const std::vector<std::string>& specs) const;
    /// Edits are checked on those of the inputs that fit.
    void checkOn(std::vector<Feed> inputs) { revision_.inputs = std::move(inputs); }
    /// A recipe goes on from the present settings.
    Outcome perform(const Work& work, const Progress& progress = {}, const Listener& afterStep = {});
    /// Takes the steps again without the match, which is left alone from then on. Those before the one that applied
    /// it stay as they are, and `afterStep` hears of the rest.
    Outcome takeBack(const Culprit& culprit, const Progress& progress = {}, const Listener& afterStep = {});

    /// Takes the steps again, calling `onMatch` as a Revision does.
    void retrace(const decltype(Revision::onMatch)& onMatch, const Progress& progress) const;
    /// Runs the reference and the present model on the same inputs.
    Comparison verify(ComparisonOptions options = {}) const;
    /// Writes the model unless the file is shown to be wrong. Throws WrongExport if a match is to blame, and else
    /// Error.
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
    /// Takes one of the steps again.
    Outcome repeat(Revision& revision, const Taken& taken, const Progress& progress) const;

    Revision start_;
    Revision revision_;
    Arena<Id<Taken>, Taken> taken_;
    std::shared_ptr<MatchChecker> checker_;
};

} // namespace fuselens
