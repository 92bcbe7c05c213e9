#pragma once

#include "core/picture/layout/layout.h"
#include "core/picture/preview/sides.h"
#include "core/session/survey/survey.h"
#include "ui/canvas/band.h"

namespace fuselens::ui {

struct SceneOptions {
    /// Its findings are highlighted, unless it is null.
    const Survey* survey = nullptr;
    Progress progress;
    /// Set for one side of a change, whose cards say less and whose wires have no shapes.
    std::function<Card::Fate(NodeId)> fateOf;
};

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

    Scene() = default;
    Scene(Outline outline, const SceneOptions& options);
    /// The `earlier` scene is of a viewpoint that resembles this one, and is the one of the earlier survey. Its cuts
    /// and unchanged bands are kept. After an edit, only the bands around that are looked at.
    Scene(const Model& model, const Viewpoint& viewpoint, const Scene* earlier, const SceneOptions& options);

    /// Before and after, with their inputs at the same places, and their outputs too.
    static std::array<Scene, 2> inStep(const Change& change, const Sides& sides);

    const Outline& outline() const { return outline_; }

    const QRectF& bounds() const { return bounds_; }
    /// From top to bottom.
    const std::vector<PlacedBand>& bands() const { return bands_; }
    std::span<const PlacedBand> bandsIn(const QRectF& area) const;

    Spot spotOf(int item) const;
    /// The node's card, or the fold that holds it.
    Spot spotOf(NodeId node) const { return spotOf(outline_.itemOf(node)); }
    /// The card that gives the value.
    Spot spotOf(ValueId value) const { return spotOf(outline_.itemOf(value)); }
    /// What stands here for an item of another scene of the same graph.
    Spot spotOf(const Outline::Item& item) const;
    /// Null if the finding is not shown.
    QRectF areaOf(const Finding& finding) const;

    std::vector<Spot> spotsIn(const QRectF& area) const;
    Spot spotAt(QPointF point) const;
    /// The nearest card that `counts`, if there is one in the bands around the point.
    Spot spotNear(QPointF point, const std::function<bool(const Spot&)>& accepts) const;
    /// Of a chip, or of a frame's title.
    const Handle* handleAt(QPointF point) const;
    /// The finding whose badge is there, or null.
    const MatchKey* badgeAt(QPointF point) const;
    const Tag* tagAt(QPointF point) const;
    const Wire* wireAt(QPointF point) const;
    /// Applicable matches first, then from small to large. Minor ones come last.
    std::vector<MatchKey> findingsAt(QPointF point) const;

private:
    /// Gives the segments that may look different. Nothing means that all must be made anew.
    std::optional<std::vector<int>> updateFrom(const Scene& earlier, const Model& model, const SceneOptions& options);
    /// Makes the bands of the `different` segments, or of all, unless the `earlier` scene has ones that look the same.
    void makeBands(const Scene* earlier, const std::optional<std::vector<int>>& different, const SceneOptions& options);

    Outline outline_;
    layout::Plan plan_;

    std::vector<PlacedBand> bands_;
    QRectF bounds_;
};

} // namespace fuselens::ui
