#pragma once

#include "core/model/graph/model.h"
#include "core/model/graph/source.h"

namespace fuselens {

/// Producer, opsets, doc string and metadata, for display.
std::vector<std::pair<std::string, std::string>> propertiesOf(const Model& model);
/// The `metadataFields`, and then the entries.
std::vector<std::pair<std::string, std::string>> editableMetadata(const Model& model);

/// The names of the sizes that the file declares for its outputs, as they are now.
std::vector<std::string> dimensionsOfOutputs(const Model& model);

void applyMetadata(onnx::ModelProto& proto, const HandEdits& edits);

} // namespace fuselens
