// Parses attributes, numbers and element types from the text that users type. Bad text throws Error, unless noted.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Splits a list such as "1, 2", "[1 2]" or "(1,2)" into its items.
std::vector<std::string> parseList(std::string_view text);
/// Returns nothing unless the whole text is an integer.
std::optional<std::int64_t> parseInteger(std::string_view text);
/// Returns a scalar, or a vector if the text has brackets or several numbers. Null if it is not made of numbers.
TensorPtr parseTensor(std::string_view text, ElementType type);

/// Also accepts aliases such as "float" and "fp16".
ElementType parseType(std::string_view name);

/// The kind of value is that of the node's present attribute, or else of the schema, or else guessed from the text.
Attribute::Value parseAttribute(const Node& node, const std::string& name, const std::string& text);
/// The inverse of `parseAttribute`. Returns "" for an attribute that users cannot type, such as a graph.
std::string attributeToText(const Attribute& attribute);
/// The values that an enumerated attribute such as `auto_pad` allows. Empty for any other attribute.
std::vector<std::string> choicesFor(const Node& node, const std::string& attribute);

} // namespace fuselens
