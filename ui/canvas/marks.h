// What is painted over a scene without a new layout: the selection, search hits, and tints for times or differences.
#pragma once

#include "ui/canvas/scene.h"

#include <unordered_set>

namespace fuselens::ui {

struct SelectedItems {
    std::set<MatchKey> findings;
    NodeId node;
    ValueId value;
    /// Nodes that were selected together: with a rectangle, as a fold, or as a row of a table.
    std::set<NodeId> group;

    bool operator==(const SelectedItems&) const = default;
};

struct Marks {
    struct Tint {
        QColor colour;
        /// A few letters that say what the colour means, such as "CPU".
        QString label;
    };

    /// Tints, search hits and shares are keyed by `Outline::Item::key`.
    std::unordered_map<std::uint32_t, Tint> tints;
    std::unordered_set<std::uint32_t> hits;
    /// Each card's share of the model's time, from 0 to 1, for the cards that have a place for it.
    std::unordered_map<std::uint32_t, double> timeShares;
    /// The values that are copied between providers. Their wires stand out.
    std::unordered_set<ValueId> crossings;
    /// The colour that stands for a band's marks when the view is zoomed far out.
    std::unordered_map<const Band*, QColor> bands;
    /// Whether only the tints matter: other cards are then grey, and findings are highlighted only when selected.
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
