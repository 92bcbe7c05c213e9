#pragma once

#include "core/picture/outline/viewpoint.h"

namespace fuselens {

/// Inputs or outputs that share a card.
struct Family {
    /// Names it in a Folding. Empty if it cannot be unfolded.
    std::string key;
    /// If it is empty, the card has the name of its one value.
    std::string title;
    std::vector<ValueId> values;
};

/// The `values` in their order, with those that are numbered alike together: "past_key_values.*".
std::vector<Family> familiesOf(const Model& model, const std::vector<ValueId>& values, const Folding& folding);

} // namespace fuselens
