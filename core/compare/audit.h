#pragma once
// Inputs to a whole model may never reach a place where it differs from another. So each such place is also run alone.

#include "core/compare/diff/difference.h"
#include "core/run/samples/concrete_sizes.h"

#include <set>

namespace fuselens {

/// A difference between two models that was not shown to be harmless.
struct Suspicion {
    /// "the two compute “y” differently".
    std::string text;
    /// The value of the second model that it concerns, or none.
    ValueId value;
};

struct Audit {
    /// The first that was found.
    std::optional<Suspicion> suspicion;
    /// In each model, the bodies with a difference that could not run alone. Inputs to the whole must enter them.
    std::array<std::set<GraphId>, 2> mustRun;
    /// Whether every difference could run alone.
    bool ranAll = true;

    /// The `sizings` are those of the first model.
    static Audit of(const Model& first, const Model& second, const Difference& difference,
                    const std::vector<ConcreteSizes>& sizeSets, const Progress& progress);
};

} // namespace fuselens
