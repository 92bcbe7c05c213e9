#pragma once

#include "ui/canvas/scene.h"

#include <unordered_set>

namespace fuselens::ui {

/// What the user has picked.
struct SelectedItems {
    std::set<MatchKey> findings;
    NodeId node;
    ValueId value;
    /// Nodes picked together: with a frame, as a fold, or as a row of a table.
    std::set<NodeId> group;
};

/// What is painted over a scene without a new layout: search hits, times, differences.
struct Marks {
    struct Tint {
        QColor colour;
        /// Says in a few letters what the colour says.
        QString label;
    };

    /// Both by the key of a card's item.
    std::unordered_map<std::uint32_t, Tint> tints;
    std::unordered_set<std::uint32_t> hits;
    /// What stands for a band's marks when it is seen from afar.
    std::unordered_map<const Band*, QColor> bands;
    /// Whether the tints are all that matters: other cards are grey, and findings show only when chosen.
    bool isExclusive = false;

    void tint(const Scene::Spot& spot, const Tint& tint) {
        if (!spot)
            return;
        tints[spot.card->item.key] = tint;
        bands[spot.band] = tint.colour;
    }

    void hit(const Scene::Spot& spot) {
        if (!spot)
            return;
        hits.insert(spot.card->item.key);
        bands[spot.band] = theme::hit;
    }

    QColor colourOf(const Card& card) const {
        if (const auto found = tints.find(card.item.key); found != tints.end())
            return found->second.colour;
        return isExclusive || card.isTerminal() ? theme::unchanged : card.colour;
    }
};

/// A scene with its marks.
struct Sheet {
    Scene scene;
    Marks marks;
};

} // namespace fuselens::ui
