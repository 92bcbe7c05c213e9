// Compiles the conditions of the rule language, such as `float(x)` or `alpha > 0`.
#pragma once

#include "core/fuse/rules/scope.h"

namespace fuselens::rules {

/// For `where` and `given`. Throws Mistake.
Condition conditionOf(const Expression& call, const Scope& scope);
/// For `emit … if`, which may also ask about the target. Throws Mistake.
std::function<bool(const Rewrite&)> emitConditionOf(const Expression& call, const Scope& scope);

} // namespace fuselens::rules
