// Moves a Gather or Slice of one token up past the nodes that treat each token alone.
#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens {

/// Whether the node picks one token, and a layer before it computes the other tokens for nothing.
bool canPickTokenEarlier(const Model& model, NodeId pick);

/// Makes that change. It is the whole replacement for a site at such a node.
Operand pickTokenEarlier(Rewrite& r);

} // namespace fuselens
