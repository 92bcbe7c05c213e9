#pragma once

#include "core/registry/registry.h"
#include "core/steps/exceptions.h"
#include "core/verify/check_result.h"

namespace fuselens {

/// A model at one point of its history, with what it is being prepared for. A copy is cheap and independent.
struct Revision {
    Model model;
    std::string target = Target::cpu;
    bool keepOpset = false;
    Exceptions exceptions;
    /// How many more matches may be applied. Once it is spent, steps do nothing. This rebuilds the model as it was
    /// after any number of a recipe's matches.
    std::optional<std::size_t> budget;
    /// It keeps alive every Fusion that a match of this revision points to. `use` changes it.
    RegistryPtr registry = Registry::builtIn();
    /// If set, it hears of each match that a step comes to, with the model as it is then and the match's check.
    std::function<void(const Model&, const Match&, const CheckResult&)> witness;

    /// What is known of the values follows the operators of the new registry. Throws Error if that lacks the target.
    void use(RegistryPtr next);
    SearchOptions searchOptions() const { return {registry->target(target), registry->targets(), keepOpset}; }
    /// Whether a fusion that has been applied is only for one sequence without padding.
    bool isForOneSequence() const;
    /// What the target cannot run among the fused nodes, which happens if it was changed after fusing.
    std::vector<std::string> targetWarnings() const;
};

} // namespace fuselens
