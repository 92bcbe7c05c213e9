#pragma once
// The one comparison of two computations on one set of inputs. docs/checking.md gives its rules.

#include "core/compare/check_result.h"
#include "core/run/measures/closeness.h"
#include "core/run/runtime/runtime.h"

namespace fuselens {

/// The second computation fails on inputs that the first takes.
class SecondFails : public Error {
public:
    using Error::Error;
};

struct RunPair {
    using Run = std::function<Outputs(const Feed&)>;

    Run first;
    /// It gives the outputs in the order of the first, and throws SecondFails.
    Run second;
    /// The first once more, with another rounding inside for each `noiseRun`. It may be absent, or give nothing.
    std::function<Outputs(const Feed&, int noiseRun)> firstPerturbed;
};

struct JudgingRules {
    /// For each output, the coarsest type on its way. An output without one is not judged.
    std::vector<std::optional<ElementType>> coarsest;
    /// Replaces the allowance for rounding and noise: an element may be off by this times (1 + its size).
    std::optional<double> tolerance;
    /// Whether to measure the noise even where the results agree without it.
    bool wantsNoise = false;
    /// Whether the inputs are so large that the first may overflow. Elements where it does are passed over.
    bool mayOverflow = false;
    /// Whether numbers are rounded to codes on the way. Noise then comes in rare, large steps, and takes longer to
    /// show.
    bool isQuantised = false;
    /// Outputs that other inputs have shown to differ. They are measured, and no noise is drawn to excuse them.
    std::vector<std::size_t> knownToDiffer;
};

/// Adds a run to those so far, of which there may be none.
inline void mergeInto(std::optional<CheckResult>& total, const CheckResult& check) {
    (total ? *total : total.emplace(CheckResult::Answer::Same)).merge(check);
}

/// The feed with its floats changed by a few roundings, differently for each `noiseRun` from 1 on.
Feed perturbed(const Feed& feed, int noiseRun);

/// One check for each output, of which `want` holds the first's. Not checked means that these inputs cannot tell.
std::vector<CheckResult> judge(const RunPair& pair, const Feed& feed, const Outputs& want, const JudgingRules& rules);

} // namespace fuselens
