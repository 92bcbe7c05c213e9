// Edits and reads the protobuf messages that a model keeps from its file. An edit of a node changes its message too, so
// that the fields which the core does not interpret survive.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

Node withName(Node node, const std::string& name);
/// The modules in a node's name: "/layer.0/output/" for "/layer.0/output/Add_1".
std::string modulePrefixOf(const std::string& name);
/// Gives a new node the metadata of `old`, such as an exporter's name scopes, unless it has metadata of its own.
void inheritMetadata(Node& node, const Node& old);
/// Sets an attribute, or removes it if `value` is empty.
Node withAttribute(Node node, const std::string& name, const std::optional<Attribute::Value>& value);
/// Resolves the attribute references of a function's node, from the attributes of `call` or the function's defaults.
Node asCalledBy(Node node, const Node& call, const Model& model);

/// The attributes that a local function has a default for.
std::vector<Attribute> defaultsOf(const Model& model, GraphId function);

/// Bytes for comparing an opaque attribute, or a sparse initializer. "" if the file holds no such thing.
std::string contentsOf(const Model& model, const Node& node, const std::string& attribute);
std::string sparseContentsOf(const Model& model, ValueId id);

} // namespace fuselens
