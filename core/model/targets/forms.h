#pragma once

#include "core/model/targets/target.h"

namespace fuselens {

/// A test of how a node's shapes and attributes relate, by the name that a target's file has for it in `form`. What is
/// not known of the inputs passes. Throws Error.
Restriction::Test formNamed(const std::string& name);

/// Throws Error if there is none of that name.
decltype(Target::Limit::measure) measureNamed(const std::string& name);

} // namespace fuselens
