#pragma once

#include "core/base/json.h"
#include "core/model/targets/restriction.h"

namespace fuselens {

/// From a row of a target's file. Throws Error, or the JSON library's exceptions.
Restriction restrictionIn(const Json& row);

} // namespace fuselens
