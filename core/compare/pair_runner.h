#pragma once

#include "core/compare/compare_models.h"
#include "core/compare/judge.h"
#include "core/run/loaded_model.h"

namespace fuselens {

/// Two models, loaded, with their outputs and then the `probes` in one order.
class PairRunner {
public:
    PairRunner(const Model& first, const Model& second, const std::vector<std::string>& probes,
               const ComparisonOptions& options);

    /// Throws as Runtime does.
    Outputs runFirst(const Feed& feed);
    /// With another rounding inside for each `noiseRun`. It may give nothing.
    Outputs runFirstPerturbed(const Feed& feed, int noiseRun);
    /// Throws SecondFails and OverLimit.
    Outputs runSecond(const Feed& feed, RunMode mode);
    /// One check for each output, of which `want` holds the first's. Throws SecondFails and OverLimit.
    std::vector<CheckResult> compare(const Feed& feed, const Outputs& want, const JudgingRules& rules);
    /// Needs no inputs. Throws SecondFails if the second does not load in a way that the first does.
    void requireSecondLoads();
    void setTimeout(std::chrono::milliseconds timeout) { runtime_.setTimeout(timeout); }

    /// How the models had to be run, if not as they are.
    std::vector<std::string> remarks() const;

private:
    Outputs run(const LoadedModel& model, const Feed& feed, RunMode mode);
    std::vector<CheckResult> compare(const Feed& feed, const Outputs& want, const JudgingRules& rules, RunMode mode);
    void compareDeployed(const Feed& feed, const Outputs& want, JudgingRules rules, std::vector<CheckResult>& checks);

    const Model& first_;
    const ComparisonOptions& options_;
    const std::vector<std::string> probes_;
    Runtime runtime_;
    LoadedModel a_;
    LoadedModel b_;
    std::vector<std::size_t> placeInSecond_;
    /// Deployed for a model that loads only so.
    RunMode firstMode_ = RunMode::Plain;
    RunMode secondMode_ = RunMode::Plain;
    bool firstRunsDeployed_ = true;
    /// The first model with some early weights as inputs, once it is needed.
    std::optional<LoadedModel> withWeightInputs_;
    Feed weights_;
};

/// The first value of the second model's main graph that the first names alike and computes otherwise from `feed`.
/// None if there is none. `coarsest` is the coarsest type on the way.
ValueId findDivergence(const Model& first, const Model& second, const Feed& feed, ElementType coarsest,
                       const ComparisonOptions& options);

} // namespace fuselens
