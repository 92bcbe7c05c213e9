// What the file of every fusion includes. docs/built-in-fusions.md has an example.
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
