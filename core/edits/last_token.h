// The edit that makes a decoder give only its last token's logits, which are all that generating text needs.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

/// Cuts an output of batch × tokens × width to batch × 1 × width, and picks that token as early as is exact.
struct KeepLastToken {
    static constexpr auto key = "last_token";
    /// Without a name, the output is the model's logits.
    Place value;

    Fields fields() { return {{"value", &value}}; }
    std::string description() const {
        return "Keep only the last token" + (value.name.empty() ? "" : " of " + printable(value.name));
    }
};
Claim apply(Model& model, const KeepLastToken& edit);

/// The outputs that the edit can cut. Those that are called logits come first.
std::vector<ValueId> outputsWithTokens(const Model& model);

} // namespace fuselens::edits
