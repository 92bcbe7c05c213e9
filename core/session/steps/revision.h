#pragma once

#include "core/compare/check_result.h"
#include "core/fuse/registry.h"
#include "core/session/steps/excluded_matches.h"

namespace fuselens {

/// What the whole model is checked against. That is the model as it was opened, until an edit changes its results, its
/// inputs or its outputs. The fusions before such an edit are still checked, between the models on either side of them.
struct Baseline {
    struct Segment {
        /// Nothing stands for the model as it was opened.
        std::optional<Model> from;
        Model to;
        bool isForOneSequence = false;
    };

    std::optional<Model> model;
    bool hasFusedSince = false;
    std::vector<Segment> earlier;
    /// If the model has been shrunk since: the last one with exact results, and with the same inputs and outputs.
    struct Exact {
        Model model;
        /// Whether it gives the results of the model as it was opened.
        bool isAsOpened = false;
    };
    std::optional<Exact> exact;
};

/// A model at one point of its history, with what it is being prepared for. A copy is cheap and independent.
struct Revision {
    Model model;
    std::string target = Target::cpu;
    bool keepOpset = false;
    ExcludedMatches excluded;
    /// How many more matches may be applied. Once it is spent, steps do nothing. This rebuilds the model as it was
    /// after any number of a recipe's matches.
    std::optional<std::size_t> budget;
    /// It keeps alive every Fusion that a match of this revision points to. `use` changes it.
    RegistryPtr registry = Registry::builtIn();
    /// If set, it hears of each match that a step comes to, with the model as it is then and the match's check.
    std::function<void(const Model&, const Match&, const CheckResult&)> onMatch;
    /// Inputs of the user's to check edits on, as far as they fit.
    std::vector<Feed> inputs;
    Baseline baseline;

    /// What is known of the values follows the operators of the new registry. Throws Error if that lacks the target.
    void use(RegistryPtr next);
    /// The entry in the registry that `target` names.
    const Target& targetEntry() const { return *registry->target(target); }
    SearchOptions searchOptions() const { return {registry->target(target), registry->targets(), keepOpset}; }
    /// What the model is compared with for people: the baseline, or what that was before it was shrunk.
    const Model& reference(const Model& original) const;
    /// "the model as it was opened".
    std::string referenceName() const;
    /// Whether a fusion that has been applied is only for one sequence without padding.
    bool isForOneSequence() const;
    /// What the target cannot run among the fused nodes, which happens if it was changed after fusing.
    std::vector<std::string> targetWarnings() const;
};

} // namespace fuselens
