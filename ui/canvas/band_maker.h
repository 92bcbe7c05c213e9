// Turns one segment of an outline into a Band: `draft` sizes the cards for the layout, and `finish` applies its result.
#pragma once

#include "ui/canvas/card_maker.h"

namespace fuselens::ui {

class BandMaker {
public:
    /// A band without geometry, and the blocks that the layout needs for it.
    struct Draft {
        int segment = 0;
        Band band;
        std::vector<layout::Block> blocks;
    };

    BandMaker(const Outline& outline, const layout::Plan& plan, const SceneOptions& options);

    /// The findings that have a card in the segment, in the survey's order.
    std::vector<const Finding*> findingsIn(int segment) const;
    /// A hash of all inputs of the band that an edit or a click can change.
    std::size_t signatureOf(int segment, const std::vector<const Finding*>& findings) const;
    /// Whether the data flows to the right. A before/after preview is always vertical.
    bool isHorizontal() const {
        return !options_.fateOf && outline_.viewpoint().details.orientation == Orientation::Horizontal;
    }
    Draft draft(int segment, const std::vector<const Finding*>& findings);
    Band finish(Draft draft, const layout::Segment& geometry);

private:
    /// The frames that enclose the item, outermost first.
    std::vector<int> framesAround(int item) const;
    Highlight highlightOf(const Finding& finding, int segment) const;
    void placeHighlights(Band& band, const layout::Segment& geometry, int segment) const;
    const QString& textOf(const Shape& shape);
    QString labelOf(layout::Link link);
    Wire wireOf(const layout::Route& route);
    Tag tagOf(const layout::Tag& tag);
    void placeLabels(Band& band, const layout::Segment& geometry, int segment);
    /// The item's index among the segment's cards, or -1.
    int placeIn(int segment, int item) const {
        return item >= 0 && plan_.segmentOf(item) == segment ? plan_.placeOf(item) : -1;
    }

    const Model& model_;
    const Outline& outline_;
    const layout::Plan& plan_;
    const SceneOptions& options_;
    CardMaker cards_;
    /// Caches the text of each shape, by its hash.
    std::unordered_map<std::size_t, QString> shapeTexts_;
    TextWidths rowWidths_{theme::rowFont()};
};

} // namespace fuselens::ui
