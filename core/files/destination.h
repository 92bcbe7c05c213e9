// What the name of an export means for the files around it.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Throws Error if onnx would read another format under this name, or some model may have its weights there.
void refuseUnfitDestination(const Model& model, const std::filesystem::path& path);

/// A warning on the data files of the model that is now at `path`, or "". They outlive it, since a copy of that model
/// may have any name and lie anywhere.
std::string dataLeftBehindAt(const std::filesystem::path& path);

} // namespace fuselens
