// Removes Transposes by letting the nodes between them work on another order of axes.
#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens {

/// Whether some nodes next to this Transpose can work on another order of axes, so that fewer Transposes are left and
/// those move no more elements. Where several Transposes border the same nodes, this holds for only one of them.
bool canRemoveTransposesAround(const Model& model, NodeId transpose);

/// Makes that change. It is the whole replacement for a site at such a Transpose.
void removeTransposesAround(Rewrite& r);

} // namespace fuselens
