#pragma once

#include "core/compare/compare_models.h"
#include "core/run/runtime/runnable.h"

namespace fuselens {

/// One model, written once and run on several sets of inputs.
class ModelRunner {
public:
    /// The `probes` are values that come after the model's outputs in each result.
    ModelRunner(const Model& model, const std::vector<std::string>& probes, const ComparisonOptions& options);

    /// What `given` lacks is generated, at the first sizes that the model runs at and that are not among those to
    /// `avoid`. Throws Error, which calls the model `subject`.
    Outputs run(const Feed& given, std::string_view subject, const Sizes& avoid = {});

private:
    const Model& model_;
    const ComparisonOptions& options_;
    TemporaryFolder folder_;
    Runnable runnable_;
    Runtime runtime_;
};

/// Why an edited model fails on one of the user's sets of inputs, or "". A set on which the model `before` fails as
/// well does not count, and nor does a model that cannot be loaded.
std::string failureOnInputs(const Model& before, const Model& edited, const ComparisonOptions& options);

} // namespace fuselens
