// What the file of a fusion needs. docs/built-in-fusions.md shows one.
#pragma once

#include "core/base/built_in.h"
#include "core/match/conditions.h"
#include "core/match/fusion.h"
#include "core/operators/shape_rules.h"

namespace fuselens::fusions {

using namespace patterns;

} // namespace fuselens::fusions
