// Checks that an overview is true.
#pragma once

#include "core/picture/outline/outline.h"

#include <QString>

namespace fuselens::tests {

bool isAcyclic(const layout::Diagram& diagram);
/// The path of a repeat that has another number of Conv, Gemm or MatMul nodes than the first of its series, or "".
QString unlikeRepeatIn(const Model& model);

} // namespace fuselens::tests
