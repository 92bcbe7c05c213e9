// Finds the fastest or smallest model that meets the budgets, by measuring. docs/optimizing.md is the user's view.
//
//  1. Apply all, as the target's table has it, gives the first answer.
//  2. The times of single matches suggest other plans (fusion_plan.h), and each is timed on the whole model.
//  3. With a budget, a Shrinker searches the precision that plain rounding shows to be the fastest. Each mix that it
//     measures is timed, and becomes a candidate.
//  4. The fusions that assume something are timed, and offered if they pay.
#pragma once

#include "core/optimize/optimization.h"

#include <chrono>

namespace fuselens {

struct OptimizeOptions {
    /// The budgets, the file, the inputs and the Progress. Without a budget or a size, the results stay the same.
    ShrinkOptions limits;
    Aim aim = Aim::Speed;
    /// The fusions that may be used, and those that the user has chosen whatever they assume or cost.
    std::vector<std::string> fusions;
    std::vector<std::string> with;
    /// The search ends after this time, but not before its first answer.
    std::optional<std::chrono::duration<double>> timeLimit;
    /// It is called whenever there is more to show.
    std::function<void(const Optimization&)> listener;
    /// By default, the runtime of `limits.run` is measured.
    std::shared_ptr<Stopwatch> stopwatch;
};

/// Throws Error if a budget cannot be measured, as when the model does not run.
Optimization optimize(const EditSession& start, const OptimizeOptions& options);

} // namespace fuselens
