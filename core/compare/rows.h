// The check of a model whose batch has become dynamic.
#pragma once

#include "core/compare/compare_models.h"

namespace fuselens {

/// Runs `open` on three batches of `fixed` at once, and `fixed` on each. `batches` are the dimensions of `open` that
/// `fixed` has a number for.
CheckResult compareRowByRow(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                            const ComparisonOptions& options);

} // namespace fuselens
