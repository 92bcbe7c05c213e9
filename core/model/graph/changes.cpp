#include "core/model/graph/changes.h"

#include <algorithm>

namespace fuselens {

std::vector<Piece> Changes::pieces() const {
    std::vector<Piece> all;
    const auto add = [&](PieceKind kind, const auto& ids) {
        for (const auto id : ids)
            all.push_back(pieceOf(kind, id.index));
    };
    add(PieceKind::Node, nodes);
    add(PieceKind::Value, values);
    add(PieceKind::Readers, readers);
    add(PieceKind::Graph, graphs);
    add(PieceKind::NodesOfBody, bodies);
    std::ranges::sort(all);
    return all;
}

std::vector<Piece> ReadLog::take() {
    std::vector<Piece> taken = pieces_;
    clear();
    return taken;
}

void ReadLog::clear() {
    for (const Piece piece : pieces_)
        recent_[static_cast<std::uint32_t>(piece) % recent_.size()] = Piece::None;
    pieces_.clear();
}

} // namespace fuselens
