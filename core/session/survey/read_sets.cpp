#include "core/session/survey/read_sets.h"

#include "core/base/sort_unique.h"

namespace fuselens {

ReadSets::RunId ReadSets::runOf(Piece piece) {
    return {static_cast<std::uint32_t>(pieceOf(kindOf(piece), indexOf(piece) / runLength))};
}

void ReadSets::add(ValueId value, std::span<const Piece> pieces) {
    pieces_.edit(value).append_range(pieces);
    const std::uint32_t reader = value.index / runLength;
    for (const Piece piece : pieces) {
        const std::vector<std::uint32_t>& known = readers_.get(runOf(piece));
        if (!known.empty() && known.back() == reader)
            continue;
        if (const auto place = std::ranges::lower_bound(known, reader) - known.begin();
            place == std::ssize(known) || known[place] != reader) {
            std::vector<std::uint32_t>& readers = readers_.edit(runOf(piece));
            readers.insert(readers.begin() + place, reader);
        }
    }
}

std::vector<ValueId> ReadSets::touchedBy(const Changes& changes) const {
    const std::vector<Piece> changed = changes.pieces();
    std::vector<RunId> runs(std::from_range, changed | std::views::transform(runOf));
    sortUnique(runs);
    std::vector<std::uint32_t> readers;
    for (const RunId run : runs)
        readers.append_range(readers_.get(run));
    sortUnique(readers);

    const auto hasChanged = [&](Piece piece) { return std::ranges::binary_search(changed, piece); };
    std::vector<ValueId> touched;
    for (const std::uint32_t reader : readers)
        for (ValueId value{reader * runLength}; value.index < (reader + 1) * runLength; ++value.index)
            if (std::ranges::any_of(pieces_.get(value), hasChanged))
                touched.push_back(value);
    return touched;
}

} // namespace fuselens
