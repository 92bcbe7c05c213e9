#pragma once

#include "core/fuse/rules/scope.h"
#include "core/model/graph/operator.h"

namespace fuselens::rules {

/// Throws Mistake unless the pattern can be the body of `call`, which is to say that it reads nothing else.
void checkBody(const Expression& call, const Scope& scope);

/// The pattern, with the first of each set of alternatives, in the types and the opset of one site.
/// `call` has been made into `node`, which gets the definition and the opset that this needs.
void attachDefinition(Node& node, const Expression& call, const Scope& scope, const Rewrite& site);

} // namespace fuselens::rules
