// An audit runs each place where two models differ in isolation, since whole-model inputs may never exercise it.
#pragma once

#include "core/compare/diff/difference.h"
#include "core/run/samples/concrete_sizes.h"

#include <set>

namespace fuselens {

/// A difference between two models that was not shown to be harmless.
struct Suspicion {
    /// For example, "the two compute “y” differently".
    std::string text;
    /// The value of the second model that it concerns, or none.
    ValueId value;
};

struct Audit {
    /// The first suspicion that reaches an output.
    std::optional<Suspicion> suspicion;
    /// For each model, the bodies with a difference that could not run alone. Whole-model runs must enter them.
    std::array<std::set<GraphId>, 2> mustRun;
    /// Whether every difference could run alone.
    bool ranAll = true;

    /// `sizeSets` holds concrete sizes for the first model.
    static Audit of(const Model& first, const Model& second, const Difference& difference,
                    const std::vector<ConcreteSizes>& sizeSets, const Progress& progress);
};

} // namespace fuselens
