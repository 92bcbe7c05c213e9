// ReadSets records, for each value, the pieces of the model that the matcher read there. Its result stays valid until
// one of those pieces changes, however far a pattern or a condition looks. Copies share their common data.
#pragma once

#include "core/model/graph/arena.h"
#include "core/model/graph/changes.h"

#include <span>

namespace fuselens {

class ReadSets {
public:
    void clear(ValueId value) { pieces_.edit(value).clear(); }
    void add(ValueId value, std::span<const Piece> pieces);

    /// The values whose read set contains a changed piece, some more than once.
    std::vector<ValueId> touchedBy(const Changes& changes) const;

private:
    // Nearby values read nearby pieces, so a reverse index between runs of 32 ids stays small.
    static constexpr std::uint32_t runLength = 32;
    using RunId = Id<struct RunTag>;
    static RunId runOf(Piece piece);

    Arena<ValueId, std::vector<Piece>> pieces_;
    /// For each run of pieces, the sorted runs of values that have ever read one of them.
    Arena<RunId, std::vector<std::uint32_t>> readers_;
};

} // namespace fuselens
