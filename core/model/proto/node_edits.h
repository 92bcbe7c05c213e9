// Changes to a node that may come from a file. All else that the file holds of it stays.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

Node withName(Node node, const std::string& name);
/// Without a value, the attribute goes.
Node withAttribute(Node node, const std::string& name, const std::optional<Attribute::Value>& value);
/// With the attributes of `call` in place of its references to them, and else the function's defaults.
Node asCalledBy(Node node, const Node& call, const Model& model);

} // namespace fuselens
