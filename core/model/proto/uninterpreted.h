#pragma once
// Parts of a file that the core only writes back, as far as a comparison needs them.

#include "core/model/graph/model.h"

namespace fuselens {

/// The attributes that a local function has a default for.
std::vector<Attribute> defaultsOf(const Model& model, GraphId function);

/// Bytes that are equal for equal contents: of an opaque attribute, and of a sparse initializer. "" for anything else.
std::string contentsOf(const Model& model, const Node& node, const std::string& attribute);
std::string sparseContentsOf(const Model& model, ValueId id);

} // namespace fuselens
