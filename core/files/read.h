// Opens a model from an .onnx or .onnxtxt file, together with its external data files.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/graph/source.h"

namespace fuselens {

/// Large weights stay on disk. Throws Error naming the file and the cause.
Model readModel(const std::filesystem::path& path,
                const std::shared_ptr<const Operators>& operators = Operators::builtIn());

/// Whether the file's name says that it holds ONNX text.
bool isTextFormat(const std::filesystem::path& path);

/// One message for each weights file that cannot be read. Such a model opens, but cannot be run or exported.
std::vector<std::string> missingWeightsOf(const Model& model);

} // namespace fuselens
