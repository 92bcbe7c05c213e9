#pragma once

#include "core/picture/outline/viewpoint.h"

#include <unordered_set>

namespace fuselens {

/// Which values are shown as a chip on the cards that read them, while the nodes that give them have no card: shape
/// arithmetic, and pairs of quantisers. A copy is cheap.
class Chips {
public:
    /// None.
    Chips() = default;
    /// The nodes behind the `opened` chips have cards after all.
    Chips(const Model& model, const Details& details, const std::set<ValueId>& opened);
    /// All shape arithmetic but the `drawn` values.
    explicit Chips(std::unordered_set<ValueId> drawn);

    /// Whether its producer has no card.
    bool hides(const Model& model, ValueId id) const;
    /// The value whose wire goes to the readers of this one: itself, one before some quantisers, or none.
    ValueId sourceOf(const Model& model, ValueId id) const;
    /// The nodes without a card that lead to these values.
    std::vector<NodeId> behind(const Model& model, std::vector<ValueId> values) const;
    /// "[batch, seq, 12, 64]", "int8 ⟨768×768⟩".
    static std::string textOf(const Model& model, ValueId id);

private:
    using Values = std::shared_ptr<const std::unordered_set<ValueId>>;

    bool hidesArithmetic_ = false;
    Values quantised_;
    Values drawn_;
};

} // namespace fuselens
