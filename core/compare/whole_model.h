#pragma once

#include "core/compare/compare_models.h"

namespace fuselens {

/// A line for each input with its type and shape, and for each output.
std::vector<std::string> interfaceOf(const Model& model);

/// Why the model is too large to be compared with another on this machine, or "".
std::string obstacleToRunning(const Model& model);

/// `compareModels` for a model and what steps have made of it. It keeps within the machine's means, takes those of
/// the inputs that fit both, and gives failures as answers.
Comparison compareWithinLimits(const Model& first, const Model& second, ComparisonOptions options);

} // namespace fuselens
