// Records what an edit changed and what a computation read. A cached result holds as long as the two do not overlap.
#pragma once

#include "core/model/graph/ids.h"

#include <array>
#include <vector>

namespace fuselens {

/// The unit of change tracking, such as one node or the readers of one value: a PieceKind and an index in one number.
enum class Piece : std::uint32_t { None };

enum class PieceKind : std::uint32_t { Node = 1, Value, Readers, Graph, NodesOfBody };

constexpr Piece pieceOf(PieceKind kind, std::uint32_t index) {
    return Piece{(index << 3) | static_cast<std::uint32_t>(kind)};
}

constexpr PieceKind kindOf(Piece piece) {
    return PieceKind{static_cast<std::uint32_t>(piece) & 7};
}

constexpr std::uint32_t indexOf(Piece piece) {
    return static_cast<std::uint32_t>(piece) >> 3;
}

/// The differences between two revisions of a model. An id may exist in only one of the two.
struct Changes {
    std::vector<NodeId> nodes;
    /// Includes the values whose number of readers has changed, unless they have many readers in both revisions.
    std::vector<ValueId> values;
    /// The values whose readers have changed.
    std::vector<ValueId> readers;
    std::vector<GraphId> graphs;
    /// The bodies that have gained nodes.
    std::vector<GraphId> bodies;

    bool empty() const { return nodes.empty() && values.empty() && readers.empty() && graphs.empty(); }
    /// All the changes as a sorted list.
    std::vector<Piece> pieces() const;
};

/// Notes the pieces of a model that are read.
class ReadLog {
public:
    void note(Piece piece) {
        if (Piece& slot = recent_[static_cast<std::uint32_t>(piece) % recent_.size()]; slot != piece)
            pieces_.push_back(slot = piece);
    }

    /// Returns the pieces noted so far, some more than once, and clears the log.
    std::vector<Piece> take();
    void clear();

private:
    /// A small hash table that filters out most repeats.
    std::array<Piece, 1021> recent_{};
    std::vector<Piece> pieces_;
};

} // namespace fuselens
