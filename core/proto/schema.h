#pragma once

#include "core/graph/model.h"

namespace fuselens {

/// What the operator's specification calls an input, such as "B", or else its number.
std::string inputName(const Model& model, const Node& node, std::size_t index);

/// How many inputs the operator's specification demands. 0 if there is none.
std::size_t requiredInputs(const Node& node);

std::string outputName(const Node& node, std::size_t index);
/// The specification's text on the operator, or "".
std::string documentationOf(const Node& node);

/// The value that an attribute has when it is absent. Opaque if there is none.
Attribute defaultOf(const Node& node, const std::string& attribute);

/// The node's doc string, then its metadata.
std::vector<std::pair<std::string, std::string>> notesOf(const Node& node);
/// One entry of the metadata, or "".
std::string metadataOf(const Node& node, std::string_view key);

} // namespace fuselens
