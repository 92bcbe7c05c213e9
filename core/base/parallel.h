// Spreads independent tasks over the processor's cores.
#pragma once

#include "core/base/progress.h"

namespace fuselens {

/// Calls `task` once for each index below `count`, in any order. The calling thread takes part, and reports progress
/// before each of its tasks. If a task or `progress` throws, no further task begins and the exception is passed on.
void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& task, const Progress& progress);

} // namespace fuselens
