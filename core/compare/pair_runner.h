// A PairRunner loads two models into ONNX Runtime, runs them on the same inputs, and has the results judged.
#pragma once

#include "core/compare/compare_models.h"
#include "core/compare/judge.h"
#include "core/compare/runtime_pair.h"

namespace fuselens {

class PairRunner {
public:
    /// Each run returns the outputs in the first model's order, followed by the inner values named in `probes`.
    PairRunner(const Model& first, const Model& second, const std::vector<std::string>& probes,
               const ComparisonOptions& options);

    /// Meanwhile the second model starts on the same inputs, for `compare`. Throws as Runtime does.
    Outputs runFirst(const Feed& feed);
    /// For inputs that the second model is unlikely to get.
    Outputs runFirstAlone(const Feed& feed);
    /// Runs the first model with different internal rounding for each `noiseRun`. Returns no outputs if that fails.
    Outputs runFirstPerturbed(const Feed& feed, int noiseRun);
    /// Throws SecondFails and OverLimit.
    Outputs runSecond(const Feed& feed, RunMode mode);
    /// A verdict on each output. `want` holds the first model's outputs. Throws SecondFails and OverLimit.
    std::vector<CheckResult> compare(const Feed& feed, const Outputs& want, const JudgingRules& rules);
    /// Throws SecondFails if the second model does not load in a mode in which the first does. No inputs are needed.
    void requireSecondLoads();
    void setTimeout(std::chrono::milliseconds timeout) { runtimes_.setTimeout(timeout); }

    /// Notes for users on any workaround that running the models needed.
    std::vector<std::string> remarks() const;

private:
    /// Whether the second model runs with the optimisations on, as well as off.
    bool triesBothModes() const;
    std::vector<CheckResult> compare(const Feed& feed, const Outputs& want, const JudgingRules& rules, RunMode mode);
    void compareDeployed(const Feed& feed, const Outputs& want, JudgingRules rules, std::vector<CheckResult>& checks);

    const Model& first_;
    const ComparisonOptions& options_;
    const std::vector<std::string> probes_;
    const Runnable a_;
    const Runnable b_;
    RuntimePair runtimes_;
    std::vector<std::size_t> placeInSecond_;
    /// A mode becomes Deployed if a model loads only with ONNX Runtime's optimisations on.
    RunMode firstMode_ = RunMode::Plain;
    RunMode secondMode_ = RunMode::Plain;
    bool firstRunsDeployed_ = true;
    /// The first model with some early weights turned into inputs, so that they can be perturbed. It is made on demand.
    std::optional<Runnable> withWeightInputs_;
    Feed weights_;
};

/// The first value of the second model's main graph that differs on `feed` from the value of that name in the first
/// model, or none. `coarsest` is the least precise type on the way.
ValueId findDivergence(const Model& first, const Model& second, const Feed& feed, ElementType coarsest,
                       const ComparisonOptions& options);

} // namespace fuselens
