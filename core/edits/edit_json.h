#pragma once

#include "core/base/json.h"
#include "core/edits/edit.h"

namespace fuselens {

/// An edit as a step of a recipe, which has the key "edit".
Json jsonOfEdit(Edit edit);
/// Throws Error, or the JSON library's exceptions.
Edit editIn(const Json& json);

} // namespace fuselens
