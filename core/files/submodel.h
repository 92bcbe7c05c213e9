#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A runnable model of some nodes of one graph, with their names, weights and the shape arithmetic that they read.
/// Other values that they read become its inputs, and those that are read elsewhere its outputs. Throws Error.
Model submodel(const Model& model, const std::vector<NodeId>& nodes);

} // namespace fuselens
