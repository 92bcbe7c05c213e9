#pragma once

#include "core/edit/names.h"
#include "core/proto/protos.h"

namespace fuselens {

/// Declares the inputs and outputs of a model that was edited by hand as they are now. What the file said of its other
/// values is dropped. Throws Error if an output's type or rank is not known.
void rewriteInterface(onnx::GraphProto& proto, const Model& model, const ValueNames& names);

} // namespace fuselens
