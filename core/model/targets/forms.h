// The tests and measures of a node that a target's file refers to by name, since they cannot be stated as data.
#pragma once

#include "core/model/targets/target.h"

namespace fuselens {

/// The test for a restriction's `form`, such as "whole_bias". Unknown shapes pass. Throws Error on an unknown name.
Restriction::Test formNamed(const std::string& name);

/// The function for a limit's `measure`, such as "width". Throws Error on an unknown name.
decltype(Target::Limit::measure) measureNamed(const std::string& name);

} // namespace fuselens
