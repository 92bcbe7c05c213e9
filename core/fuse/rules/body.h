// A rule that emits a user's own operator defines that operator by its pattern. This file builds that definition.
#pragma once

#include "core/fuse/rules/scope.h"
#include "core/model/graph/operator.h"

namespace fuselens::rules {

/// Throws Mistake unless the pattern reads only the inputs and attributes of `call`, and so can be its body.
void checkBody(const Expression& call, const Scope& scope);

/// Gives `node`, which was made from `call`, the pattern as its definition, and the opset that this needs. The
/// definition takes the first of each set of alternatives, in the types and the opset of this site.
void attachDefinition(Node& node, const Expression& call, const Scope& scope, const Rewrite& site);

} // namespace fuselens::rules
