// Converts edits to and from recipe steps, such as {"edit": "remove", "node": "n"}.
#pragma once

#include "core/base/json.h"
#include "core/edits/edit.h"

namespace fuselens {

Json editToJson(Edit edit);
/// Throws Error, or the JSON library's exceptions.
Edit editFromJson(const Json& json);

} // namespace fuselens
