// What `verify` and the window's Run report: whether two models are the same, and if not, how much is kept.
#pragma once

#include "core/compare/compare_models.h"
#include "core/run/measures/quality.h"

namespace fuselens {

struct Verification {
    Comparison comparison;
    /// Measured if there are budgets, or if the results differ and both models run.
    std::optional<Quality> quality;

    /// Throws as `compareModels` does, and Error if there are budgets and the measures cannot be taken.
    static Verification of(const Model& first, const Model& second, const ComparisonOptions& options,
                           const Budgets& budgets);

    /// Nothing without budgets. A model misses them, whatever its figures, if it fails on inputs that the first takes.
    std::optional<bool> meetsBudgets() const;
    std::string summary(const Model& second) const;
};

} // namespace fuselens
