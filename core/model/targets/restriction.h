#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/node.h"

namespace fuselens {

/// What a kernel demands of a node's attributes, inputs or results.
struct Restriction {
    using Test = std::function<bool(const Node&, const std::vector<const Facts*>& inputs)>;

    /// Ends "the kernel needs …".
    std::string needs;
    /// Whether the runtime takes a node that breaks it all the same, and does not hand it to its host.
    bool fails = false;
    Test holds;
    /// The names of the attributes that it looks at.
    std::vector<std::string> attributes;
};

} // namespace fuselens
