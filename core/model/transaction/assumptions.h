// Promises that a user can make about how a model is called: that defaults are never overridden, or that a dynamic axis
// has one size. Both change the inputs of the export, so that the promise holds.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The model's inputs that have a default.
std::vector<ValueId> overridableInitializers(const Model& model);
/// Turns those inputs into constants.
void freezeInitializers(Model& model);

/// The names of the inputs' dynamic axes, in order of first appearance.
std::vector<std::string> openDimensions(const Model& model);
/// Gives a dynamic axis a fixed size. Throws Error if no input has an axis of this name.
void fixDimension(Model& model, const std::string& name, std::int64_t size);

} // namespace fuselens
