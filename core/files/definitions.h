// A node of a user's own operator carries a Definition, which ONNX cannot store on a node. For an export, the
// definition either becomes a local function or is dropped.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

bool hasDefinitions(const Model& model);
/// Turns each definition into a local function. If an operator has several different ones, the later ones get a number,
/// as in "Gate_2", because ONNX Runtime confuses overloads.
Model withFunctions(const Model& model);
/// Drops the definitions, for a runtime with its own kernels. Throws Error if a function has such an operator's name.
Model withoutDefinitions(const Model& model);

} // namespace fuselens
