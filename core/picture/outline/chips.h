// Decides which values are drawn as chips. A *chip* is a short text, such as "[batch, 12, 64]", on the card that reads
// a value, and replaces the cards of the nodes that compute it: shape arithmetic, or quantize/dequantize pairs.
#pragma once

#include "core/picture/outline/viewpoint.h"

#include <unordered_set>

namespace fuselens {

/// A copy is cheap.
class Chips {
public:
    /// Makes no value a chip.
    Chips() = default;
    /// Makes the chips that `details` asks for, except that the nodes behind the `opened` chips keep their cards.
    Chips(const Model& model, const Details& details, const std::set<ValueId>& opened);
    /// Makes chips of all shape arithmetic except the `drawn` values.
    explicit Chips(std::unordered_set<ValueId> drawn);

    /// Whether the value is a chip, so that its producer has no card.
    bool hides(const Model& model, ValueId id) const;
    /// The value to draw a wire from in place of `id`: itself, the input of hidden quantizers, or none for no wire.
    ValueId sourceOf(const Model& model, ValueId id) const;
    /// The hidden nodes that compute these values.
    std::vector<NodeId> behind(const Model& model, std::vector<ValueId> values) const;
    /// The text on a chip, such as "[batch, seq, 12, 64]" or "int8 ⟨768×768⟩".
    static std::string textOf(const Model& model, ValueId id);

private:
    using Values = std::shared_ptr<const std::unordered_set<ValueId>>;

    bool hidesArithmetic_ = false;
    Values quantised_;
    Values drawn_;
};

} // namespace fuselens
