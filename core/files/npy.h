// Reads and writes NumPy's .npy and .npz files. Every failure is an Error that names the file and the cause.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/tensor.h"

#include <map>

namespace fuselens {

/// The file must hold numbers or booleans.
TensorPtr readNpy(const std::filesystem::path& path);

/// The arrays of an archive, compressed or not, by name. An unreadable array, such as one of strings, is skipped if
/// `isNeeded` returns false for its name.
std::map<std::string, TensorPtr> readNpz(const std::filesystem::path& path,
                                         const std::function<bool(const std::string&)>& isNeeded = {});

/// Throws Error if writing to `path` would overwrite a file of another kind.
void checkNpyDestination(const std::filesystem::path& path);

/// Types that NumPy lacks are written as float32, which holds them exactly.
void writeNpy(const Tensor& tensor, const std::filesystem::path& path, const Progress& progress = {});

} // namespace fuselens
