// What the file of a fusion needs. docs/built-in-fusions.md shows one.
#pragma once

#include "core/base/built_in.h"
#include "core/fuse/match/conditions.h"
#include "core/fuse/match/fusion.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <cmath>

namespace fuselens::fusions {

using namespace patterns;

} // namespace fuselens::fusions
