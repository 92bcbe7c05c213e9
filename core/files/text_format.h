// Parses and prints ONNX's text format (.onnxtxt), working around the gaps in libonnx's parser and printer.
#pragma once

#include "core/model/proto/protos.h"

namespace fuselens {

/// Throws Error with the line at fault.
onnx::ModelProto parseText(std::string_view text);

struct PrintedModel {
    std::string text;
    /// ONNX text has no syntax for most doc strings and metadata.
    bool losesMetadata = false;
};

/// The model's data must be in memory. Throws Error unless the text reads back as the same computation.
PrintedModel printText(onnx::ModelProto model, const Storages& storages);

} // namespace fuselens
