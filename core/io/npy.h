#pragma once

#include "core/graph/tensor.h"

namespace fuselens {

/// Reads a NumPy `.npy` file of numbers or booleans. Throws Error naming the file and the cause.
TensorPtr readNpy(const std::filesystem::path& path);

} // namespace fuselens
