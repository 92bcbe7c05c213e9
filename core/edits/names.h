// The edits that change names and metadata, and no computation.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

struct Rename {
    static constexpr auto key = "rename";
    Place from;
    std::string to;
    /// "value", "node" or "dimension". If empty, the first of these kinds that has the name is meant.
    std::string kind;

    Fields fields() { return {{"from", &from}, {"to", &to}, {"kind", &kind}}; }
    std::string description() const { return formatted("Rename {} to {}", printable(from.name), printable(to)); }
};
Claim apply(Model& model, const Rename& edit);

/// Sets entries of the model's metadata. An empty text removes the entry.
struct SetMetadata {
    static constexpr auto key = "metadata";
    Texts entries;

    Fields fields() { return {{"entries", &entries}}; }
    std::string description() const { return "Set " + printable(joined(entries | std::views::keys, ", ")); }
};
Claim apply(Model& model, const SetMetadata& edit);

} // namespace fuselens::edits
