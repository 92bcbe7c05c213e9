#pragma once

#include "core/compare/check_result.h"
#include "core/run/samples/model_inputs.h"
#include "core/run/settings.h"

#include <array>

namespace fuselens {

struct ComparisonOptions {
    /// Once its timeout for one run has passed in all, no further inputs are tried.
    RunSettings run;
    /// Replaces the allowance for rounding and noise: an element may be off by this times (1 + its size).
    std::optional<double> tolerance;
    /// Whether to aim inputs at each difference, run it alone, and find where results part. That is for models whose
    /// changes have had no check of their own.
    bool searches = true;
    /// Whether the second must also agree with ONNX Runtime's optimisations on, if the first survives them.
    bool alsoDeployed = false;
    /// Whether the second is an unchanged file that is still in place, so that ONNX Runtime can load just that.
    bool runsSecondAsRead = false;
    /// Whether the second is for a GPU, so that a type without a CPU kernel is no fault.
    bool mayLackKernels = false;
    /// Whether the inputs that are generated are one sequence without padding.
    bool hasOneSequence = false;
    /// What messages call the two.
    std::array<std::string, 2> names{"the first model", "the second model"};
};

struct Comparison {
    struct Output {
        std::string name;
        CheckResult check;
    };
    struct Round {
        Sizes sizes;
        std::vector<Output> outputs;
    };

    /// Over all rounds and outputs.
    CheckResult check{CheckResult::Answer::Same};
    /// Each over all rounds.
    std::vector<Output> outputs;
    std::vector<Round> rounds;
    /// How many sets of inputs were run.
    std::size_t runs = 0;
    /// If they differ: the first value, among those that both models name alike, that does. It is one of the second's.
    ValueId firstDivergence;
    /// If they differ: the inputs that show it most, and a few words on them.
    Feed counterexample;
    std::string counterexampleText;
    /// If they are not checked for a difference that no input reached: the second's value there, or none.
    ValueId unreached;

    /// A few lines for people, which end with what to do next. `second` is the second model.
    std::string summary(const Model& second) const;
};

/// Runs both models on the same inputs, as docs/checking.md describes. Throws Error if the first does not run or
/// the first run passes a limit, and SecondFails if the second is wrong whatever the inputs.
Comparison compareModels(const Model& first, const Model& second, const ComparisonOptions& options = {});

/// `compareModels` for a model and what steps have made of it. It keeps within the machine's means, takes those of
/// the inputs that fit both, and gives failures as answers.
Comparison compareWithinLimits(const Model& first, const Model& second, ComparisonOptions options);

/// Runs `open` on three batches of `fixed` at once, and `fixed` on each. `batches` are the dimensions of `open` that
/// `fixed` has a number for.
CheckResult compareRowByRow(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                            const ComparisonOptions& options);

/// A line for each input with its type and shape, and for each output.
std::vector<std::string> interfaceOf(const Model& model);

/// Why the model is too large to be compared with another on this machine, or "".
std::string obstacleToRunning(const Model& model);

} // namespace fuselens
