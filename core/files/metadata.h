// Reads and edits what a file says about itself: its producer, opsets, doc string and metadata entries.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/graph/source.h"

namespace fuselens {

/// Producer, opsets, doc string and metadata, for display.
std::vector<std::pair<std::string, std::string>> propertiesOf(const Model& model);
/// The fields doc_string, producer_name and producer_version, followed by the metadata entries.
std::vector<std::pair<std::string, std::string>> editableMetadata(const Model& model);

/// The named dimensions that the file declares for its outputs, by their current names.
std::vector<std::string> dimensionsOfOutputs(const Model& model);

void applyMetadata(onnx::ModelProto& proto, const HandEdits& edits);

} // namespace fuselens
