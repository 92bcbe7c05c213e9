#pragma once

#include "core/graph/model.h"
#include "core/io/source.h"

namespace fuselens {

/// Opens an `.onnx` or `.onnxtxt` file. Large weights stay on disk. Throws Error naming the file and the cause.
Model readModel(const std::filesystem::path& path);

/// Whether the file's name says that it holds ONNX text.
bool isTextFormat(const std::filesystem::path& path);

/// What keeps a model that opened from being exported, such as a missing weights file.
std::vector<std::string> problemsOf(const Model& model);

} // namespace fuselens
