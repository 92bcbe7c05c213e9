// Gather counts a negative index from the end, and fused lookups do not.
#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

enum class Sign { NeverNegative, UpToCaller, MayBeNegative };

Sign signOfIds(const Model& model, ValueId ids);
/// Int32 ids into a table of so many rows, with the negative ones counted from its start.
Operand countedFromStart(Rewrite& r, const Operand& ids, const Dim& rows);

} // namespace fuselens::patterns
