// What the limits of a target's kernels are stated in.
#pragma once

#include "core/model/targets/target.h"

namespace fuselens {

/// Throws Error if there is none of that name.
decltype(Target::Limit::measure) measureNamed(const std::string& name);

} // namespace fuselens
