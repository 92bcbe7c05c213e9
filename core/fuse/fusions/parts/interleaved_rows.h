// Rearranges the weights of a gated layer for a kernel that wants each gate's row beside the row that it gates.
#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens::patterns {

/// Each matrix of a stack gets the rows of its first and second half in turns. The stack must have rank 3, elements,
/// and an even number of rows. The result is computed in chunks on each read.
TensorPtr withInterleavedRows(const TensorPtr& stack);

} // namespace fuselens::patterns
