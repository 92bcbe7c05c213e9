#pragma once

#include "core/base/progress.h"
#include "core/model/graph/tensor.h"

#include <map>

namespace fuselens {

/// Reads a NumPy `.npy` file of numbers or booleans. Throws Error naming the file and the cause.
TensorPtr readNpy(const std::filesystem::path& path);

/// The arrays of an `.npz` archive, compressed or not, by name. One that cannot be read, such as text, is left out if
/// `isNeeded` says that it is not. Throws Error naming the file and the cause.
std::map<std::string, TensorPtr> readNpz(const std::filesystem::path& path,
                                         const std::function<bool(const std::string&)>& isNeeded = {});

/// Throws Error if there is a file of another kind under this name.
void refuseUnfitForNpy(const std::filesystem::path& path);

/// Types that NumPy lacks are written as float32, which holds them exactly. Throws Error naming the file and the cause.
void writeNpy(const Tensor& tensor, const std::filesystem::path& path, const Progress& progress = {});

} // namespace fuselens
