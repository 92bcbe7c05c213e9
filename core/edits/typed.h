// Attributes, numbers and types as users type them. All of these throw Error.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The items of "1, 2", "[1 2]" or "(1,2)".
std::vector<std::string> parseList(std::string_view text);
/// Nothing unless the whole text is one.
std::optional<std::int64_t> parseInteger(std::string_view text);
/// A scalar, or a vector if it has brackets or several numbers. Null if it is not made of numbers.
TensorPtr parseTensor(std::string_view text, ElementType type);

/// Takes "float", "fp16" and the like too.
ElementType parseType(std::string_view name);

/// The value that the node's specification wants, or else one like the present.
Attribute::Value parseAttribute(const Node& node, const std::string& name, const std::string& text);
/// What `parseAttribute` reads back. "" for an attribute that cannot be typed.
std::string typedForm(const Attribute& attribute);
/// The only texts that an attribute can have. Empty if there is no such list.
std::vector<std::string> choicesFor(const Node& node, const std::string& attribute);

} // namespace fuselens
