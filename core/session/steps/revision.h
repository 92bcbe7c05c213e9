// A Revision is a model at one point of its history, with its target and settings. A copy is cheap and independent.
#pragma once

#include "core/compare/check_result.h"
#include "core/fuse/registry.h"
#include "core/session/steps/excluded_matches.h"

namespace fuselens {

/// What the whole model is checked against. That is the model as it was opened, until an edit changes its results, its
/// inputs or its outputs. The fusions before such an edit are still checked, between the models on either side of them.
struct Baseline {
    /// A run of fusions that ended with such an edit, as the models before and after the fusions.
    struct Segment {
        /// Empty for the model as it was opened.
        std::optional<Model> from;
        Model to;
        bool isForOneSequence = false;
    };

    std::optional<Model> model;
    bool hasFusedSince = false;
    std::vector<Segment> earlier;
    /// If the model has been shrunk: the last unshrunk model that has the same inputs and outputs.
    struct Exact {
        Model model;
        /// Whether that model gives the results of the model as it was opened.
        bool isAsOpened = false;
    };
    std::optional<Exact> exact;
};

struct Revision {
    Model model;
    std::string target = Target::cpu;
    bool keepOpset = false;
    ExcludedMatches excluded;
    /// How many more matches may be applied. Once it is spent, steps do nothing. This rebuilds the model as it was
    /// after any number of a recipe's matches.
    std::optional<std::size_t> budget;
    /// The registry keeps alive every Fusion that a match of this revision points to. Change it through `use`.
    RegistryPtr registry = Registry::builtIn();
    /// If set, this is called for each match that a step reaches, with the model at that time and the match's check.
    std::function<void(const Model&, const Match&, const CheckResult&)> onMatch;
    /// The user's inputs for checking edits. Those that do not fit the model are ignored.
    std::vector<Feed> inputs;
    Baseline baseline;

    /// Switches to another registry, whose operators then govern inference. Throws Error if it lacks the target.
    void use(RegistryPtr next);
    /// The entry in the registry that `target` names.
    const Target& targetEntry() const { return *registry->target(target); }
    /// Whether checks run in the very runtime that the target describes, so that a missing kernel is a fault.
    bool isCheckedOnTarget() const { return targetEntry().baseName() == RuntimeChoice::current()->targetName(); }
    SearchOptions searchOptions() const { return {registry->target(target), registry->targets(), keepOpset}; }
    /// The model that reports compare with: the baseline or, after shrinking, its unshrunk version.
    const Model& reference(const Model& original) const;
    /// What messages call the reference, such as "the model as it was opened".
    std::string referenceName() const;
    /// Whether a fusion that has been applied is only for one sequence without padding.
    bool isForOneSequence() const;
    /// What the target cannot run among the fused nodes, which happens if it was changed after fusing.
    std::vector<std::string> targetWarnings() const;
};

} // namespace fuselens
