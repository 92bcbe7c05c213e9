// What an edit changed, and what a computation read. Together they tell which results still hold.
#pragma once

#include "core/model/graph/ids.h"

#include <array>
#include <vector>

namespace fuselens {

/// The smallest piece of a model that can be read or changed, as one number.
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

/// All that differs between two revisions of a model, each by id. An id may be one that only one of the two has.
struct Changes {
    std::vector<NodeId> nodes;
    /// Also those with another number of readers, unless they have many in both.
    std::vector<ValueId> values;
    /// The values that have other readers.
    std::vector<ValueId> readers;
    std::vector<GraphId> graphs;
    /// The bodies that have gained nodes.
    std::vector<GraphId> bodies;

    bool empty() const { return nodes.empty() && values.empty() && readers.empty() && graphs.empty(); }
    /// Sorted.
    std::vector<Piece> pieces() const;
};

/// Notes the pieces of a model that are read.
class ReadLog {
public:
    void note(Piece piece) {
        if (Piece& slot = recent_[static_cast<std::uint32_t>(piece) % recent_.size()]; slot != piece)
            pieces_.push_back(slot = piece);
    }

    /// Those since the last call, some more than once.
    std::vector<Piece> take();
    void clear();

private:
    /// Keeps most repeats out.
    std::array<Piece, 1021> recent_{};
    std::vector<Piece> pieces_;
};

} // namespace fuselens
