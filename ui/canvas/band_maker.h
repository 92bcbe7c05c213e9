#pragma once

#include "ui/canvas/scene.h"

#include <QFontMetricsF>
#include <QHash>

namespace fuselens::ui {

/// Turns one segment of an outline into cards, wires and highlights.
class BandMaker {
public:
    BandMaker(const Outline& outline, const layout::Plan& plan, const SceneOptions& options);

    /// Those with a card in the segment, in the survey's order.
    std::vector<const Finding*> findingsIn(int segment) const;
    /// A hash of all that `make` reads and an edit can change.
    std::size_t signatureOf(int segment, const std::vector<const Finding*>& findings) const;
    Band make(int segment, const std::vector<const Finding*>& findings);

private:
    struct Ruler {
        QFontMetricsF metrics;
        QHash<QString, double> known;

        double widthOf(const QString& text);
    };

    struct Tally {
        std::size_t matches = 0;
        std::size_t misses = 0;
    };

    Card cardOf(int index) const;
    void describeNode(Card& card) const;
    layout::Size sizeOf(const Card& card);
    const QString& textOf(const Shape& shape);
    Wire wireOf(const layout::Route& route);
    Tag tagOf(const layout::Tag& tag);
    void placeLabels(Band& band, const layout::Segment& geometry, int segment);
    Highlight highlightOf(const Finding& finding, const Band& band, const layout::Segment& geometry, int segment);
    /// The item's place among the segment's cards, or -1.
    int placeIn(int segment, int item) const {
        return item >= 0 && plan_.segmentOf(item) == segment ? plan_.placeOf(item) : -1;
    }

    const Model& model_;
    const Outline& outline_;
    const layout::Plan& plan_;

    const SceneOptions& options_;

    /// By item, what each fold holds.
    std::unordered_map<int, Tally> tallies_;
    /// By the hash of a shape.
    std::unordered_map<std::size_t, QString> shapeTexts_;
    Ruler titles_;
    Ruler rows_;
};

} // namespace fuselens::ui
