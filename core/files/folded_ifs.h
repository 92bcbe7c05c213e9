#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// ONNX Runtime's optimiser inlines an If whose condition is a constant, and then fails on any larger constant in the
/// branch. Any step since `original` may have let it see such a condition. So if a changed model has such an If, this
/// inlines every If whose condition is known. Returns how many it did.
std::size_t inlineHazardousIfs(Model& model, const Model& original);

/// The model with the live branch in place of every If whose condition is known.
Model withoutKnownIfs(Model model);

} // namespace fuselens
