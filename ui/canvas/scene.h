#pragma once

#include "core/layout/layout.h"
#include "ui/canvas/band.h"

namespace fuselens::ui {

struct SceneOptions;

/// A graph, laid out and ready to paint. It is built off the interface thread, and never changes afterwards.
class Scene {
public:
    struct PlacedBand {
        std::shared_ptr<const Band> band;
        double top = 0;
        /// Equal for bands that look the same.
        std::size_t signature = 0;

        double bottom() const { return top + band->bounds.bottom(); }
    };

    /// A card and where it is. False if there is none.
    struct Spot {
        const Card* card = nullptr;
        const Band* band = nullptr;
        QRectF rect;
        /// Its index in the outline.
        int item = -1;

        explicit operator bool() const { return card != nullptr; }
    };

    /// Where a finding is. Null rectangles if it is not shown.
    struct Area {
        QRectF bounds;
        QRectF badge;
    };

    Scene();
    Scene(const Model& model, Outline outline, std::span<const Finding> findings, const SceneOptions& options);

    const Outline& outline() const { return outline_; }
    const layout::Plan& plan() const { return plan_; }
    const QRectF& bounds() const { return bounds_; }
    /// From top to bottom.
    const std::vector<PlacedBand>& bands() const { return bands_; }
    std::span<const PlacedBand> bandsIn(const QRectF& area) const;

    Spot spotOf(int item) const;
    /// The node's card, or the fold that holds it.
    Spot spotOf(NodeId node) const;
    /// The card that gives the value.
    Spot spotOf(ValueId value) const;
    /// What stands here for an item of another scene of the same graph.
    Spot spotOf(const Outline::Item& item) const;
    Area areaOf(const Finding& finding) const;
    /// The card's node, or all those in a fold.
    std::vector<NodeId> nodesOf(const Spot& spot) const;

    std::vector<Spot> spotsIn(const QRectF& area) const;
    Spot spotAt(QPointF point) const;
    /// The nearest card that `counts`, if there is one in the bands around the point.
    Spot spotNear(QPointF point, const std::function<bool(const Spot&)>& counts) const;
    const Tag* tagAt(QPointF point) const;
    const Wire* wireAt(QPointF point) const;
    /// Applicable matches first, then from small to large. Minor ones come last.
    std::vector<MatchKey> findingsAt(QPointF point) const;

private:
    Outline outline_;
    layout::Plan plan_;
    /// By item, its place among its band's cards.
    std::vector<int> placeOfItem_;
    std::vector<PlacedBand> bands_;
    QRectF bounds_;
};

struct SceneOptions {
    GraphId graph = Model::mainGraph;
    /// A compact scene, for a narrow pane, has one line for each card and no shapes on its wires.
    bool isCompact = false;
    /// A scene of the same graph in a revision that shares its facts. Its cuts and unchanged bands are kept.
    const Scene* earlier = nullptr;
    Progress progress;
};

} // namespace fuselens::ui
