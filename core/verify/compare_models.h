#pragma once

#include "core/base/progress.h"
#include "core/verify/model_inputs.h"
#include "core/verify/proof.h"

namespace fuselens {

struct ComparisonOptions {
    Sizes dims;
    Feed inputs;
    Runtime::Options runtime{.patience = std::chrono::minutes(20), .memory = std::nullopt};
    Progress progress;
};

struct Comparison {
    struct Output {
        std::string name;
        Proof proof;
    };
    struct Round {
        Sizes sizes;
        std::vector<Output> outputs;
    };

    /// Over all rounds and outputs.
    Proof proof{Proof::Answer::Same};
    std::vector<Round> rounds;
    /// If they differ: the first value, among those that both models name alike, that does. It is one of the second's.
    ValueId firstDivergence;

    /// A few lines for people. `second` is the second model.
    std::string summary(const Model& second) const;
};

/// Runs both models on the same inputs, at two sets of sizes. Throws Error if their inputs or outputs do not
/// correspond, or if the first does not run.
Comparison compareModels(const Model& first, const Model& second, const ComparisonOptions& options = {});

} // namespace fuselens
