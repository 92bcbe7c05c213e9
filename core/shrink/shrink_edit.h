// The edit that lowers the precision of nodes. The search in shrinking.h chooses which.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

/// Lowers nodes `to` the precision of this name. Without nodes, it takes all that have such a form.
struct Shrink {
    static constexpr auto key = "shrink";
    std::string to;
    std::vector<Place> nodes;
    /// By value, as in "[-1.5, 6]".
    Texts ranges;

    Fields fields() { return {{"to", &to}, {"nodes", &nodes}, {"ranges", &ranges}}; }
    std::string description() const {
        return formatted("Shrink {} to {}", nodes.empty() ? "all" : namesOrCount(nodes, "node"), printable(to));
    }
};
Claim apply(Model& model, const Shrink& edit);

} // namespace fuselens::edits
