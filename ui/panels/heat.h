#pragma once

#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// A number for each of some nodes, shown as colours from grey to red.
struct Heat {
    /// How a fold gets its number from those of its nodes.
    enum class Fold { Sum, Largest };

    std::vector<std::pair<NodeId, double>> nodes;
    Fold fold = Fold::Sum;
    /// The few letters on a card.
    std::function<QString(double)> label;
    /// From 0 to 1. Without it, that is the root of the number's part of the largest.
    std::function<double(double)> strength;

    static QColor colourAt(double strength);
    /// As shares of their sum.
    static Heat ofShares(std::vector<std::pair<NodeId, double>> nodes);
    void mark(Marks& marks, const Scene& scene) const;
};

} // namespace fuselens::ui
