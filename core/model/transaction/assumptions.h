// What a user may promise about how a model is called. Both change the inputs of the export, so that the promise holds.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The model's inputs that have a default.
std::vector<ValueId> overridableInitializers(const Model& model);
/// Makes them constants.
void freezeInitializers(Model& model);

/// The named sizes of the inputs that a caller must supply, in their order.
std::vector<std::string> openDimensions(const Model& model);
/// Throws Error if no input has such a size.
void fixDimension(Model& model, const std::string& name, std::int64_t size);

} // namespace fuselens
