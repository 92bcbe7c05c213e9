#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A runnable model of some nodes of one graph, with their names, weights and the shape arithmetic that they read.
/// Other values that they read become its inputs, and those that are read elsewhere its outputs. Throws Error.
Model submodel(const Model& model, const std::vector<NodeId>& nodes);

/// What `nodes` read and do not produce, in the order in which they first read it.
std::vector<ValueId> boundaryOf(const Model& model, const std::vector<NodeId>& nodes);

/// A model of just `nodes`, which have no bodies and come producers first. Its inputs are "in0", "in1"… and its outputs
/// "out0", "out1"…; the rest of the boundary must be constant. An output may be on the boundary too. It keeps none of
/// the model's names, so parts of equal structure serialise alike.
Model anonymousPart(const Model& model, const std::vector<NodeId>& nodes, const std::vector<ValueId>& inputs,
                    const std::vector<ValueId>& outputs);

} // namespace fuselens
