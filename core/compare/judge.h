// `judge` decides whether two computations agree on one set of inputs. Every check ends here: see docs/checking.md.
#pragma once

#include "core/compare/check_result.h"
#include "core/run/measures/closeness.h"
#include "core/run/runtime/runtime.h"

namespace fuselens {

/// The second computation fails on inputs that the first accepts.
class SecondFails : public Error {
public:
    using Error::Error;
};

struct RunPair {
    using Run = std::function<Outputs(const Feed&)>;

    Run first;
    /// Returns its outputs in the order of `first`, and throws SecondFails if it cannot run.
    Run second;
    /// Runs `first` with different internal rounding for each `noiseRun`. It may be absent, or return no outputs.
    std::function<Outputs(const Feed&, int noiseRun)> firstPerturbed;
};

struct JudgingRules {
    /// For each output, the least precise type that feeds into it. An output without one is not judged.
    std::vector<std::optional<ElementType>> coarsest;
    /// Replaces the allowance for rounding and noise: an element may be off by this times (1 + its size).
    std::optional<double> tolerance;
    /// Whether to measure the noise even where the results agree without it.
    bool wantsNoise = false;
    /// Whether the inputs are so large that the first computation may overflow. Elements where it does are ignored.
    bool mayOverflow = false;
    /// Whether values are quantised on the way. Noise then comes in rare, large steps, and takes more runs to show.
    bool isQuantised = false;
    /// The outputs that other inputs have shown to differ. They are measured, but noise cannot excuse them.
    std::vector<std::size_t> knownToDiffer;
};

/// Merges `check` into `total`, which is empty before the first run.
inline void mergeInto(std::optional<CheckResult>& total, const CheckResult& check) {
    (total ? *total : total.emplace(CheckResult::Answer::Same)).merge(check);
}

/// The feed with its floats changed by a few rounding errors, differently for each `noiseRun` from 1 on.
Feed perturbed(const Feed& feed, int noiseRun);

/// Returns a verdict on each output. `want` holds the first computation's outputs for `feed`. "Not checked" means that
/// these inputs cannot tell.
std::vector<CheckResult> judge(const RunPair& pair, const Feed& feed, const Outputs& want, const JudgingRules& rules);

} // namespace fuselens
