// Every operator that ONNX Runtime's CPU provider runs, from a table that is made of its registry.
#pragma once

#include "core/graph/facts.h"
#include "core/graph/node.h"

namespace fuselens {

/// Whether ONNX Runtime defines the operators of this domain. Those of any other come with a library of the user's.
bool isRuntimeDomain(std::string_view domain);

/// Whether the operator runs in a model of this standard opset, on inputs of these types. One that is omitted, or whose
/// type is not known, is no obstacle.
bool runsOnCpu(std::string_view domain, std::string_view op, int opset, const std::vector<const Facts*>& inputs = {});

} // namespace fuselens
