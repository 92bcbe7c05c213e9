#include "ui/canvas/painter.h"

#include "ui/canvas/theme.h"

namespace fuselens::ui {
namespace {

constexpr double textFromZoom = 0.38;
constexpr double curvesFromZoom = 0.12;
constexpr double corner = 5;

class ScenePainter {
public:
    ScenePainter(QPainter& painter, const Scene& scene, const QRectF& area, double zoom, const Emphasis& emphasis)
        : painter_(painter), scene_(scene), area_(area), zoom_(zoom), emphasis_(emphasis),
          bands_(scene.bandsIn(grown(area, 2 * highlightMargin))) {}

    void paint() {
        painter_.setRenderHint(QPainter::Antialiasing, zoom_ >= curvesFromZoom);
        const auto highlights = visibleHighlights();
        for (const Scene::Highlight* highlight : highlights)
            if (!isQuiet(*highlight))
                paintHighlight(*highlight);
        for (const Scene::Band& band : bands_)
            for (const Scene::Wire& wire : band.wires)
                if (wire.bounds.intersects(area_))
                    paintWire(wire);
        for (const Scene::Band& band : bands_) {
            for (const int card : band.cards)
                if (grown(scene_.cards[card].rect, 4).intersects(area_))
                    paintCard(scene_.cards[card]);
            for (const Scene::Tag& tag : band.tags)
                if (zoom_ >= curvesFromZoom && tag.rect.intersects(area_))
                    paintPill(tag.rect, tag.text, theme::card, theme::faintInk,
                              QPen(theme::unchanged, 1, Qt::DashLine));
        }
        if (zoom_ >= curvesFromZoom)
            for (const Scene::Highlight* highlight : highlights)
                isQuiet(*highlight) ? paintQuietly(*highlight) : paintBadge(*highlight);
    }

private:
    bool isChosen(const Scene::Highlight& highlight) const { return emphasis_.findings.contains(highlight.key); }

    bool isQuiet(const Scene::Highlight& highlight) const { return highlight.isMinor() && !isChosen(highlight); }

    /// From the bottom layer to the top one.
    std::vector<const Scene::Highlight*> visibleHighlights() const {
        std::vector<const Scene::Highlight*> visible;
        for (const Scene::Band& band : bands_)
            for (const int index : band.highlights)
                if (const Scene::Highlight& h = scene_.highlights[index];
                    h.bounds.intersects(area_) && (!h.isMinor() || isChosen(h) || zoom_ >= textFromZoom))
                    visible.push_back(&h);
        std::ranges::sort(visible, std::greater(), [&](const Scene::Highlight* h) {
            return std::tuple(!isChosen(*h), !h->isMinor(), h->kind, h->cards.size(), h);
        });
        visible.erase(std::ranges::unique(visible).begin(), visible.end());
        return visible;
    }

    /// The outline of a union of shapes is slow to compute. Painting them wide, then narrow, gives the same picture.
    void paintHighlight(const Scene::Highlight& highlight) {
        const QColor colour = theme::colourOf(*highlight.key.fusion);
        if (zoom_ < curvesFromZoom) {
            painter_.fillRect(grown(highlight.bounds, 1 / zoom_), theme::tint(colour, isChosen(highlight) ? 1 : 0.45F));
            return;
        }
        const float strength = isChosen(highlight) ? 0.3F : 0.15F;
        const double outline = (isChosen(highlight) ? 2.6 : 1.1) / std::min(zoom_, 1.0);
        const bool isApplicable = highlight.kind == Finding::Kind::Applicable;
        paintShapes(highlight, highlightMargin + outline,
                    theme::tint(colour, isApplicable || isChosen(highlight) ? 1 : 0.6F));
        paintShapes(highlight, highlightMargin, isApplicable ? theme::tint(colour, strength) : theme::paper);
        if (highlight.kind == Finding::Kind::NearMiss)
            paintShapes(highlight, highlightMargin, QBrush(theme::tint(colour, 0.6F), Qt::BDiagPattern));
    }

    void paintShapes(const Scene::Highlight& highlight, double margin, const QBrush& brush) {
        painter_.strokePath(highlight.wires, QPen(brush, 2 * margin - 4, Qt::SolidLine, Qt::RoundCap));
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(brush);
        for (const int card : highlight.cards)
            painter_.drawRoundedRect(grown(scene_.cards[card].rect, margin), margin + 3, margin + 3);
    }

    /// Tidying has thousands of sites, so it only marks the card that each ends in.
    void paintQuietly(const Scene::Highlight& highlight) {
        painter_.setPen(QPen(theme::unchanged, 1, Qt::DotLine));
        painter_.setBrush(Qt::NoBrush);
        painter_.drawRoundedRect(grown(scene_.cards[std::ranges::max(highlight.cards)].rect, 3), corner + 2,
                                 corner + 2);
    }

    void paintBadge(const Scene::Highlight& highlight) {
        const QColor colour = theme::colourOf(*highlight.key.fusion);
        if (highlight.kind == Finding::Kind::Applicable)
            paintPill(highlight.badgeRect, highlight.badge, colour, Qt::white, Qt::NoPen);
        else
            paintPill(highlight.badgeRect, highlight.badge, theme::card, colour.darker(130), colour);
        if (highlight.blocker < 0)
            return;
        const QRectF card = scene_.cards[highlight.blocker].rect;
        paintFrame(card, theme::removed);
        paintPill({card.topLeft() - QPointF(11, 11), QSizeF(16, 16)}, "✕", theme::removed, Qt::white, Qt::NoPen);
    }

    void paintWire(const Scene::Wire& wire) {
        const Scene::Link& link = scene_.links[wire.link];
        const bool isPicked = link.value == emphasis_.value;
        const QColor colour = isPicked ? theme::selection : theme::wire;
        if (zoom_ < curvesFromZoom) {
            painter_.setPen(QPen(theme::tint(colour, 0.5F), 0));
            painter_.drawLine(QPointF(wire.path.elementAt(0)), wire.path.currentPosition());
            return;
        }
        painter_.strokePath(wire.path, QPen(colour, isPicked ? 2.4 : 1));
        if (zoom_ < textFromZoom)
            return;
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(colour);
        if (!wire.arrow.isEmpty())
            painter_.drawPolygon(wire.arrow);
        if (!wire.label.isNull())
            paintText(wire.label, link.shape, rowFont_, theme::faintInk, Qt::AlignLeft);
    }

    void paintCard(const Scene::Card& card) {
        const QRectF& rect = card.rect;
        if (zoom_ < curvesFromZoom) {
            painter_.fillRect(rect, card.node ? card.colour : theme::unchanged);
            return;
        }
        const QRectF title(rect.topLeft(), QSizeF(rect.width(), theme::titleHeight));
        const double radius = card.node ? corner : rect.height() / 2;
        painter_.setPen(card.node ? card.colour : theme::unchanged);
        painter_.setBrush(card.node ? card.colour : theme::terminal);
        painter_.drawRoundedRect(rect, radius, radius);
        if (!card.rows.empty()) {
            painter_.setPen(Qt::NoPen);
            painter_.setBrush(theme::card);
            const QRectF body = rect.adjusted(0.5, theme::titleHeight, -0.5, -0.5);
            painter_.drawRoundedRect(body, corner - 1, corner - 1);
            painter_.drawRect(body.adjusted(0, 0, 0, -corner));
        }
        paintText(title, card.title, titleFont_, card.node ? Qt::white : theme::ink, Qt::AlignHCenter);
        QRectF line(rect.left() + theme::padding, title.bottom() + 2, rect.width() - 2 * theme::padding,
                    theme::rowHeight);
        for (const Scene::Card::Row& row : card.rows) {
            paintText(line, row.name, rowFont_, theme::faintInk, Qt::AlignLeft);
            paintText(line, row.text, rowFont_, theme::ink, Qt::AlignRight);
            line.translate(0, theme::rowHeight);
        }
        if (card.node ? card.node == emphasis_.node : card.value == emphasis_.value)
            paintFrame(rect, theme::selection);
    }

    void paintFrame(const QRectF& rect, const QColor& colour) {
        painter_.setPen(QPen(colour, 2.2));
        painter_.setBrush(Qt::NoBrush);
        painter_.drawRoundedRect(grown(rect, 2.5), corner + 2, corner + 2);
    }

    void paintPill(const QRectF& rect, const QString& text, const QColor& fill, const QColor& ink, const QPen& border) {
        painter_.setPen(border);
        painter_.setBrush(fill);
        painter_.drawRoundedRect(rect, rect.height() / 2, rect.height() / 2);
        paintText(rect, text, rowFont_, ink, Qt::AlignHCenter);
    }

    void paintText(const QRectF& rect, const QString& text, const QFont& font, const QColor& ink, Qt::Alignment side) {
        if (zoom_ < textFromZoom)
            return;
        painter_.setFont(font);
        painter_.setPen(ink);
        painter_.drawText(rect, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextDontClip | Qt::TextSingleLine,
                          text);
    }

    QPainter& painter_;
    const Scene& scene_;
    QRectF area_;
    double zoom_;
    const Emphasis& emphasis_;
    std::span<const Scene::Band> bands_;
    QFont titleFont_ = theme::titleFont();
    QFont rowFont_ = theme::rowFont();
};

} // namespace

void paintScene(QPainter& painter, const Scene& scene, const QRectF& area, double zoom, const Emphasis& emphasis) {
    ScenePainter(painter, scene, area, zoom, emphasis).paint();
}

} // namespace fuselens::ui
