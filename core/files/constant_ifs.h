// Replaces each If whose condition is a known constant by the branch that it takes.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Works around a fault of ONNX Runtime's optimiser, which inlines an If with a constant condition and then fails on
/// any large constant in the branch. Any change since `original` may have exposed such a condition. So if a changed
/// model has such an If, every If with a known condition is inlined. Returns their number.
std::size_t inlineHazardousIfs(Model& model, const Model& original);

/// Inlines every If with a known condition, whether or not ONNX Runtime would fail on it.
Model withoutKnownIfs(Model model);

} // namespace fuselens
