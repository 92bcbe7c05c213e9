// The two ways to write a node that has a Definition.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

bool hasDefinitions(const Model& model);
/// With a local function for each. Where one operator has several that differ, the later ones get a number,
/// as in "Gate_2": ONNX Runtime confuses overloads.
Model withFunctions(const Model& model);
/// For a runtime that has a kernel for each such operator. Throws Error if a function has the name of one.
Model withoutDefinitions(const Model& model);

} // namespace fuselens
