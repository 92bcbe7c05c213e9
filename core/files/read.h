#pragma once

#include "core/model/graph/model.h"
#include "core/model/graph/source.h"

namespace fuselens {

/// Opens an `.onnx` or `.onnxtxt` file. Large weights stay on disk. Throws Error naming the file and the cause.
Model readModel(const std::filesystem::path& path,
                const std::shared_ptr<const Operators>& operators = Operators::builtIn());

/// Whether the file's name says that it holds ONNX text.
bool isTextFormat(const std::filesystem::path& path);

/// A sentence on each weights file that cannot be read. Such a model opens, and can be neither run nor exported.
std::vector<std::string> missingWeightsOf(const Model& model);

} // namespace fuselens
