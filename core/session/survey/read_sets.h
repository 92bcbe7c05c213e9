#pragma once

#include "core/model/graph/arena.h"
#include "core/model/graph/changes.h"

#include <span>

namespace fuselens {

/// For each value, the pieces of the model that were read to find what matches there. What was found holds until one
/// of those changes, however far a pattern or a condition looks. Copies share what they have in common.
class ReadSets {
public:
    void clear(ValueId value) { pieces_.edit(value).clear(); }
    void add(ValueId value, std::span<const Piece> pieces);

    /// The values that have read something which has changed, some more than once.
    std::vector<ValueId> touchedBy(const Changes& changes) const;

private:
    // Neighbours read neighbours, so an index from runs of pieces to runs of values stays small.
    static constexpr std::uint32_t runLength = 32;
    using RunId = Id<struct RunTag>;
    static RunId runOf(Piece piece);

    Arena<ValueId, std::vector<Piece>> pieces_;
    /// Sorted. Each holds every run of values that has ever read there.
    Arena<RunId, std::vector<std::uint32_t>> readers_;
};

} // namespace fuselens
