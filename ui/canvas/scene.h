// A Scene is a graph that is laid out and ready to paint, as a series of bands, with look-ups by node and by position.
// It is built off the UI thread, and never changes afterwards.
#pragma once

#include "core/picture/layout/layout.h"
#include "core/picture/preview/sides.h"
#include "core/session/survey/survey.h"
#include "ui/canvas/band.h"

namespace fuselens::ui {

struct SceneOptions {
    /// The findings to highlight, or null.
    const Survey* survey = nullptr;
    Progress progress;
    /// Set only for one side of a before/after preview, whose cards are briefer and whose wires show no shapes.
    std::function<Card::Fate(NodeId)> fateOf;
    /// In a preview, the added nodes that are drawn as briefly as the removed ones.
    std::function<bool(NodeId)> isBrief;
};

class Scene {
public:
    struct PlacedBand {
        std::shared_ptr<const Band> band;
        /// Where the band's own origin lies in the scene.
        QPointF origin;
        /// Equal for bands that look the same.
        std::size_t signature = 0;

        QRectF rect() const { return band->bounds.translated(origin); }
    };

    /// A card with its rectangle in scene coordinates. Converts to false if there is no card.
    struct Spot {
        const Card* card = nullptr;
        const Band* band = nullptr;
        QRectF rect;
        /// The card's item in the outline.
        int item = -1;

        explicit operator bool() const { return card != nullptr; }
    };

    Scene() = default;
    Scene(Outline outline, const SceneOptions& options);
    /// Reuses the cuts and unchanged bands of `earlier`, if that is not null. It must have a viewpoint that resembles
    /// this one, and belong to the survey that `options.survey` updates. Only the bands near an edit are rebuilt.
    Scene(const Model& model, const Viewpoint& viewpoint, const Scene* earlier, const SceneOptions& options);

    /// The before and after scenes of a change, with their inputs aligned and their outputs aligned.
    static std::array<Scene, 2> beforeAndAfter(const Change& change, const Sides& sides);

    const Outline& outline() const { return outline_; }

    const QRectF& bounds() const { return bounds_; }
    /// The zoom at which the whole scene fits into a window of 1280×720.
    double zoomOnSmallScreen() const;
    /// Whether the data flows to the right, and not downwards.
    bool isHorizontal() const { return orientation_ == Orientation::Horizontal; }
    /// Maps the scene to coordinates in which the data flows downwards, and back.
    QTransform flow() const { return isHorizontal() ? transposition : QTransform(); }
    /// The bands in the order of the data.
    const std::vector<PlacedBand>& bands() const { return bands_; }
    /// The bands that may reach into the area.
    std::span<const PlacedBand> bandsIn(const QRectF& area) const;
    /// The wires from the ports of the band before to those of this one, in the scene's coordinates.
    std::vector<Wire> joinsInto(const PlacedBand& placed) const;

    Spot spotOf(int item) const;
    /// The node's card, or the fold that holds it.
    Spot spotOf(NodeId node) const { return spotOf(outline_.itemOf(node)); }
    /// The card that produces the value.
    Spot spotOf(ValueId value) const { return spotOf(outline_.itemOf(value)); }
    /// The card that corresponds to an item of another scene of the same graph.
    Spot spotOf(const Outline::Item& item) const;
    /// The bounds of the finding's cards. Null if none of them is shown.
    QRectF areaOf(const Finding& finding) const;

    std::vector<Spot> spotsIn(const QRectF& area) const;
    Spot spotAt(QPointF point) const;
    /// The nearest card that `accepts` allows, if there is one in the bands around the point.
    Spot spotNear(QPointF point, const std::function<bool(const Spot&)>& accepts) const;
    /// The handle of the chip or frame title at the point, or null.
    const Handle* handleAt(QPointF point) const;
    /// The finding whose badge is there, or null.
    const MatchKey* badgeAt(QPointF point) const;
    const Tag* tagAt(QPointF point) const;
    const Wire* wireAt(QPointF point) const;
    /// The findings at the point: minor ones last, otherwise applicable ones first, and then from small to large.
    std::vector<MatchKey> findingsAt(QPointF point) const;

private:
    /// Updates the earlier outline and plan. Returns the segments that may look different, or nothing to start anew.
    std::optional<std::vector<int>> updateFrom(const Scene& earlier, const Model& model, const SceneOptions& options);
    /// Makes the bands of the `different` segments, or of all segments, reusing any equal band of `earlier`.
    void makeBands(const Scene* earlier, const std::optional<std::vector<int>>& different, const SceneOptions& options);
    /// Sets the origin of each band, and the bounds.
    void placeBands();
    /// Continues a small, tall overview in up to four columns, if it can then be shown larger on a laptop's screen.
    void wrapIntoColumns(const SceneOptions& options);

    Outline outline_;
    layout::Plan plan_;

    std::vector<PlacedBand> bands_;
    QRectF bounds_;
    /// How the bands lie. Unlike in the viewpoint, this is `Columns` only if there are several.
    Orientation orientation_ = Orientation::Vertical;
};

} // namespace fuselens::ui
