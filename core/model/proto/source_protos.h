// Changes to a node that may come from a file. All else that the file holds of it stays.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

Node withName(Node node, const std::string& name);
/// Without a value, the attribute goes.
Node withAttribute(Node node, const std::string& name, const std::optional<Attribute::Value>& value);
/// With the attributes of `call` in place of its references to them, and else the function's defaults.
Node asCalledBy(Node node, const Node& call, const Model& model);

/// The attributes that a local function has a default for.
std::vector<Attribute> defaultsOf(const Model& model, GraphId function);

/// Bytes that are equal for equal contents: of an opaque attribute, and of a sparse initializer. "" for anything else.
std::string contentsOf(const Model& model, const Node& node, const std::string& attribute);
std::string sparseContentsOf(const Model& model, ValueId id);

} // namespace fuselens
