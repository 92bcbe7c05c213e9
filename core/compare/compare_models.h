// These functions decide whether two whole models give the same results. docs/checking.md gives the rules.
#pragma once

#include "core/compare/check_result.h"
#include "core/run/samples/model_inputs.h"
#include "core/run/settings.h"

#include <array>

namespace fuselens {

struct ComparisonOptions {
    /// The timeout limits each run. Once that much time has passed in total, no further inputs are tried either.
    RunSettings run;
    /// Replaces the allowance for rounding and noise: an element may be off by this times (1 + its size).
    std::optional<double> tolerance;
    /// Whether to aim inputs at each difference, run each difference alone, and find the first value that diverges.
    /// This is for models whose changes have not been checked one by one.
    bool searches = true;
    /// Whether the second model must also agree with ONNX Runtime's optimisations on, if the first runs with them.
    bool alsoDeployed = false;
    /// Whether the second model is unchanged since it was read, so that ONNX Runtime can load its file directly.
    bool runsSecondAsRead = false;
    /// Whether the second model is meant for a GPU, so that a type without a CPU kernel is no fault.
    bool mayLackKernels = false;
    /// Whether generated inputs are limited to one sequence without padding.
    bool hasOneSequence = false;
    /// What messages call the two models.
    std::array<std::string, 2> names{"the first model", "the second model"};
    /// Whether a search ends by finding the first value that diverges.
    bool findsDivergence = true;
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

    /// The verdict over all rounds and outputs.
    CheckResult check{CheckResult::Answer::Same};
    /// The verdict on each output, over all rounds. A round is all runs at one set of sizes.
    std::vector<Output> outputs;
    std::vector<Round> rounds;
    /// How many sets of inputs were run.
    std::size_t runs = 0;
    /// If the models differ: the second model's first value that differs from the value of that name in the first.
    ValueId firstDivergence;
    /// If the models differ: the inputs that show it most clearly, and a short description of them.
    Feed counterexample;
    std::string counterexampleText;
    /// If the verdict is "not checked" because no input reached a difference: the second model's value there, or none.
    ValueId unreached;

    /// A report for users, which ends with what to do next.
    std::string summary(const Model& second) const;
};

/// Runs both models on the same inputs. Throws Error if the first model does not run or the first run exceeds a limit,
/// and SecondFails if the second model is wrong whatever the inputs.
Comparison compareModels(const Model& first, const Model& second, const ComparisonOptions& options = {});

/// Compares a model with an edited version of it, within `modestLimits`. User inputs that do not fit both models are
/// dropped, and failures are returned as verdicts instead of being thrown.
Comparison compareWithinLimits(const Model& first, const Model& second, ComparisonOptions options);

/// Checks a model whose batch size was made dynamic: `open` runs on three batches at once, and must give what `fixed`
/// gives for each. `batches` names the dynamic dimensions of `open` that are constant in `fixed`.
CheckResult compareRowByRow(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                            const ComparisonOptions& options);

/// One line for each input, with its type and shape, and one for each output, with its type.
std::vector<std::string> interfaceOf(const Model& model);

/// Why the model is too large to be compared with another on this machine, or "".
std::string obstacleToRunning(const Model& model);

} // namespace fuselens
