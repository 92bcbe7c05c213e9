#pragma once

#include "ui/canvas/card_maker.h"

namespace fuselens::ui {

/// Turns one segment of an outline into cards, wires, frames and highlights.
class BandMaker {
public:
    /// A band without geometry, and what it asks of the layout.
    struct Draft {
        int segment = 0;
        Band band;
        std::vector<layout::Block> blocks;
    };

    BandMaker(const Outline& outline, const layout::Plan& plan, const SceneOptions& options);

    /// Those with a card in the segment, in the survey's order.
    std::vector<const Finding*> findingsIn(int segment) const;
    /// A hash of all that a band is made from and an edit or a click can change.
    std::size_t signatureOf(int segment, const std::vector<const Finding*>& findings) const;
    Draft draft(int segment, const std::vector<const Finding*>& findings);
    Band finish(Draft draft, const layout::Segment& geometry);

private:
    /// From the outside in.
    std::vector<int> framesAround(int item) const;
    Highlight highlightOf(const Finding& finding, int segment) const;
    void placeHighlights(Band& band, const layout::Segment& geometry, int segment) const;
    const QString& textOf(const Shape& shape);
    Wire wireOf(const layout::Route& route);
    Tag tagOf(const layout::Tag& tag);
    void placeLabels(Band& band, const layout::Segment& geometry, int segment);
    /// The item's place among the segment's cards, or -1.
    int placeIn(int segment, int item) const {
        return item >= 0 && plan_.segmentOf(item) == segment ? plan_.placeOf(item) : -1;
    }

    const Model& model_;
    const Outline& outline_;
    const layout::Plan& plan_;
    const SceneOptions& options_;
    CardMaker cards_;
    /// By the hash of a shape.
    std::unordered_map<std::size_t, QString> shapeTexts_;
    TextWidths rowWidths_{theme::rowFont()};
};

} // namespace fuselens::ui
