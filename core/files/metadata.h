#pragma once

#include "core/model/graph/model.h"

namespace onnx {
class ModelProto;
} // namespace onnx

namespace fuselens {

/// The keys that stand for fields of the model, and not for entries of its metadata.
inline constexpr std::array<std::string_view, 3> metadataFields{"doc_string", "producer_name", "producer_version"};

/// Producer, opsets, doc string and metadata, for display.
std::vector<std::pair<std::string, std::string>> propertiesOf(const Model& model);
/// The `metadataFields`, and then the entries.
std::vector<std::pair<std::string, std::string>> editableMetadata(const Model& model);

/// The names of the sizes that the file declares for its outputs, as they are now.
std::vector<std::string> dimensionsOfOutputs(const Model& model);

void applyMetadata(onnx::ModelProto& proto, const HandEdits& edits);

} // namespace fuselens
