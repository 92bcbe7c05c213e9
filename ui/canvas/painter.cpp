#include "ui/canvas/painter.h"

#include <QFontMetricsF>
#include <QLineF>

#include <cmath>
#include <utility>

namespace fuselens::ui {

namespace {

constexpr double textFromZoom = 0.3;
constexpr double smallTextFromZoom = 0.42;
constexpr double curvesFromZoom = 0.12;
/// With more cards than this in view, each band is one block, so that a repaint costs the same on any model.
constexpr std::size_t mostCards = 1500;
constexpr double corner = 5;

/// Paints a view that is zoomed far out: cards as rectangles and wires as lines, or each band as one block.
class FarPainter {
public:
    FarPainter(QPainter& painter, const QTransform& flow, const PaintOptions& options)
        : painter_(painter), options_(options), flow_(flow),
          pixel_(1 / painter.transform().m11(), 1 / painter.transform().m22()),
          grey_(options.palette.tint(theme::unchanged, 0.45F)) {}

    void paintCards(const Band& band) {
        paintHighlights(band, 0.45F);
        std::vector<QLineF> lines;
        for (const Wire& wire : band.wires)
            lines.emplace_back(wire.path.elementAt(0), wire.path.currentPosition());
        painter_.setPen(QPen(grey_, 0));
        painter_.drawLines(lines.data(), static_cast<int>(lines.size()));
        for (const Card& card : band.cards)
            if (options_.marks.hits.contains(card.item.key))
                fill(card.rect, theme::hit, 2);
            else
                painter_.fillRect(card.rect, options_.marks.colourOf(card));
    }

    /// Paints a band as one block. If it starts in the same row of pixels as the last one, only its marks are painted.
    void paintBlock(const Scene::PlacedBand& placed) {
        const Band& band = *placed.band;
        const double pixel = flow_.mapRect(QRectF({}, pixel_)).height();
        if (const double row = std::floor(flow_.map(placed.origin).y() / pixel); std::exchange(lastRow_, row) != row) {
            fill(band.bounds, grey_, 0.5);
            paintHighlights(band, 0.8F, 1 + static_cast<std::size_t>(flow_.mapRect(band.bounds).height() / pixel / 2));
        }
        if (const auto mark = options_.marks.bands.find(&band); mark != options_.marks.bands.end())
            fill(band.bounds, mark->second, 1);
    }

private:
    void paintHighlights(const Band& band, float strength, std::size_t most = SIZE_MAX) {
        for (const Highlight& highlight : band.highlights | std::views::take(std::min(most, band.highlights.size())))
            if (options_.selected.findings.contains(highlight.key))
                fill(highlight.bounds, highlight.colour, 2);
            else if (!highlight.isMinor() && !options_.marks.isExclusive)
                fill(highlight.bounds, options_.palette.tint(highlight.colour, strength), 0.5);
    }

    void fill(const QRectF& rect, const QColor& colour, double extraPixels) {
        const QSizeF extra = pixel_ * extraPixels;
        painter_.fillRect(rect.adjusted(-extra.width(), -extra.height(), extra.width(), extra.height()), colour);
    }

    QPainter& painter_;
    const PaintOptions& options_;
    QTransform flow_;
    QSizeF pixel_;
    QColor grey_;
    double lastRow_ = -1;
};

/// Paints one band in full detail.
class NearPainter {
public:
    NearPainter(QPainter& painter, const Band& band, const QRectF& area, const PaintOptions& options)
        : painter_(painter), band_(band), area_(area), options_(options), palette_(options.palette) {}

    void paint() {
        const auto highlights = visibleHighlights();
        for (const Frame& frame : band_.frames)
            paintFrame(frame);
        for (const Highlight* highlight : highlights)
            if (!isQuiet(*highlight))
                paintHighlight(*highlight);
        for (const Wire& wire : band_.wires)
            if (wire.bounds.intersects(area_))
                paintWire(wire);
        for (const Card& card : band_.cards)
            if (grown(card.rect, 24).intersects(area_))
                paintCard(card);
        for (const Frame& frame : band_.frames)
            paintPill(frame.label, frame.title, palette_.terminal, palette_.ink, Qt::NoPen);
        for (const Tag& tag : band_.tags)
            if (tag.rect.intersects(area_))
                paintPill(tag.rect, tag.text, palette_.card, palette_.faintInk,
                          QPen(theme::unchanged, 1, Qt::DashLine));
        for (const Highlight& highlight : band_.highlights)
            if (highlight.badgeRect.intersects(area_))
                paintBadge(highlight);
        for (const Highlight* highlight : highlights)
            isQuiet(*highlight) ? paintMinor(*highlight) : paintBlocker(*highlight);
    }

    void paintJoins(const std::vector<Wire>& joins) {
        for (const Wire& join : joins)
            paintWire(join);
    }

private:
    bool isSelected(const Highlight& highlight) const { return options_.selected.findings.contains(highlight.key); }
    bool isQuiet(const Highlight& highlight) const { return highlight.isMinor() && !isSelected(highlight); }
    bool isLit(ValueId value) const { return std::ranges::contains(options_.lit, value); }
    bool hasText() const { return options_.zoom >= textFromZoom; }

    /// The highlights to paint, from the bottom layer to the top one.
    std::vector<const Highlight*> visibleHighlights() const {
        std::vector<const Highlight*> visible;
        for (const Highlight& h : band_.highlights)
            if (h.bounds.intersects(area_) &&
                (isSelected(h) || (!options_.marks.isExclusive && (!h.isMinor() || hasText()))))
                visible.push_back(&h);
        std::ranges::sort(visible, std::greater(), [&](const Highlight* h) {
            return std::tuple(!isSelected(*h), !h->isMinor(), h->kind, h->cards.size(), h);
        });
        return visible;
    }

    /// The outline of a union of shapes is slow to compute. Painting them wide, then narrow, gives the same picture.
    void paintHighlight(const Highlight& highlight) {
        const float strength = isSelected(highlight) ? 0.3F : 0.15F;
        const double outline = (isSelected(highlight) ? 2.6 : 1.1) / std::min(options_.zoom, 1.0);
        const bool isApplicable = highlight.kind == Finding::Kind::Applicable;
        paintShapes(highlight, highlightMargin + outline,
                    palette_.tint(highlight.colour, isApplicable || isSelected(highlight) ? 1 : 0.6F));
        paintShapes(highlight, highlightMargin, palette_.tint(highlight.colour, isApplicable ? strength : 0));
        if (highlight.kind == Finding::Kind::NearMiss)
            paintShapes(highlight, highlightMargin, QBrush(palette_.tint(highlight.colour, 0.6F), Qt::BDiagPattern));
    }

    void paintShapes(const Highlight& highlight, double margin, const QBrush& brush) {
        painter_.strokePath(highlight.wires, QPen(brush, 2 * margin - 4, Qt::SolidLine, Qt::RoundCap));
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(brush);
        for (const int card : highlight.cards)
            paintBox(grown(band_.cards[card].rect, margin), margin + 3);
    }

    /// A minor fusion can have thousands of matches, so only the last card of each is marked.
    void paintMinor(const Highlight& highlight) {
        paintBorder(grown(band_.cards[highlight.cards.back()].rect, 0.5), QPen(theme::unchanged, 1, Qt::DotLine));
    }

    void paintFrame(const Frame& frame) {
        painter_.setPen(QPen(palette_.tint(palette_.wire, 0.5F), 1.2));
        painter_.setBrush(palette_.tint(palette_.terminal, 0.3F));
        paintBox(frame.rect, 2 * corner);
    }

    void paintBadge(const Highlight& highlight) {
        const QColor colour =
            options_.marks.isExclusive && !isSelected(highlight) ? theme::unchanged : highlight.colour;
        const bool isApplicable = highlight.kind == Finding::Kind::Applicable;
        const QRectF rect = highlight.badgeRect.adjusted(1.5, 0, -1.5, -1.5);
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(isApplicable ? colour : palette_.card);
        paintBox(rect, corner - 1);
        paintText(rect, highlight.badge, rowFont_, isApplicable ? Qt::white : palette_.legible(colour.darker(130)),
                  Qt::AlignHCenter);
    }

    void paintBlocker(const Highlight& highlight) {
        if (highlight.blocker < 0)
            return;
        const QRectF card = band_.cards[highlight.blocker].rect;
        paintBorder(card, QPen(theme::removed, 2.2));
        paintLabel(card, "✕", theme::removed);
    }

    void paintWire(const Wire& wire) {
        const bool isPicked = wire.value == options_.selected.value || isLit(wire.value);
        const bool isEmphasized = isPicked || options_.marks.crossings.contains(wire.value);
        const QColor emphasis = isPicked ? theme::selection : theme::removed;
        const QColor colour = isEmphasized ? palette_.legible(emphasis) : palette_.wire;
        // Hairlines are much quicker to draw.
        if (isEmphasized || options_.zoom > 1)
            painter_.strokePath(wire.path, QPen(colour, isEmphasized ? 2.4 : 1));
        else
            painter_.strokePath(wire.path, QPen(palette_.tint(colour, static_cast<float>(0.4 + 0.6 * options_.zoom)),
                                                options_.zoom < 1 ? 0 : 1));
        if (!hasText())
            return;
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(colour);
        if (!wire.arrow.isEmpty())
            painter_.drawPolygon(wire.arrow);
        if (!wire.label.isNull())
            paintText(wire.label, wire.shape, rowFont_, palette_.faintInk, Qt::AlignLeft);
    }

    /// A removed card is hollow and dashed, a kept card is hollow, and all others are filled.
    void paintCard(const Card& card) {
        const QRectF& rect = card.rect;
        const QColor colour = options_.marks.colourOf(card);
        const bool isRemoved = card.fate == Card::Fate::Removed;
        const bool isHollow = isRemoved || card.fate == Card::Fate::Kept;
        const double radius = card.isTerminal() ? rect.height() / 2 : corner;
        if (options_.marks.hits.contains(card.item.key))
            paintBorder(grown(rect, 1), QPen(theme::hit, 7));
        painter_.setPen(hasText() ? QPen(palette_.legible(colour), 1, isRemoved ? Qt::DashLine : Qt::SolidLine)
                                  : Qt::NoPen);
        painter_.setBrush(palette_.terminal);
        if (card.isStack)
            paintBox(rect.translated(3, 3), radius);
        if (!card.isTerminal())
            painter_.setBrush(isHollow ? palette_.tint(colour, isRemoved ? 0.14F : 0) : colour);
        paintBox(rect, radius);
        QRectF title(rect.topLeft(), QSizeF(rect.width(), theme::titleHeight));
        if (!card.precision.isEmpty() && hasText()) {
            const double width = QFontMetricsF(rowFont_).horizontalAdvance(card.precision) + theme::padding;
            title.setRight(title.right() - width);
            paintPill({title.right() - 4, title.top() + 4, width, title.height() - 8}, card.precision, Qt::white,
                      colour.darker(130), Qt::NoPen);
        }
        paintText(title, card.title, titleFont_, card.isTerminal() || isHollow ? palette_.ink : Qt::white,
                  Qt::AlignHCenter);
        paintRows(card);
        if (card.matchCount > 0 && hasText() && !options_.marks.isExclusive)
            paintMatchCount(card);
        const SelectedItems& selected = options_.selected;
        if (card.isTerminal() ? card.item.value == selected.value || isLit(card.item.value)
                              : card.item.node == selected.node || selected.group.contains(card.item.node))
            paintBorder(rect, QPen(palette_.legible(theme::selection), 2.2), radius);
        if (const auto tint = options_.marks.tints.find(card.item.key);
            tint != options_.marks.tints.end() && !tint->second.label.isEmpty())
            paintLabel(rect, tint->second.label, colour.darker(150));
    }

    void paintRows(const Card& card) {
        if (card.rows.empty())
            return;
        const double foot = card.badgeCount * theme::rowHeight;
        const QRectF body = card.rect.adjusted(0.7, theme::titleHeight, -0.7, -0.7 - foot);
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(palette_.card);
        if (hasText() && foot == 0)
            paintBox(body, corner - 1);
        painter_.drawRect(body.adjusted(0, 0, 0, hasText() && foot == 0 ? -corner : 0));
        if (!hasText())
            return;
        if (const auto share = options_.marks.timeShares.find(card.item.key);
            card.showsTime && share != options_.marks.timeShares.end())
            paintTimeShare(card.rowRect(std::ssize(card.rows) - 1), share->second);
        for (const auto [index, row] : std::views::enumerate(card.rows)) {
            const QRectF line = card.rowRect(index).adjusted(theme::padding, 0, -theme::padding, 0);
            paintText(line, row.name, rowFont_, palette_.faintInk, Qt::AlignLeft);
            if (!row.handle) {
                paintText(line, row.text, rowFont_, palette_.ink, Qt::AlignRight);
                continue;
            }
            const double name =
                row.name.isEmpty() ? 0 : QFontMetricsF(rowFont_).horizontalAdvance(row.name) + theme::padding;
            paintPill(line.adjusted(name - 3, 0.5, 3, -0.5), row.text, palette_.tint(theme::selection, 0.16F),
                      palette_.ink, Qt::NoPen);
        }
    }

    void paintMatchCount(const Card& card) {
        const QString text = QString::number(card.matchCount);
        const double width = std::max(14.0, QFontMetricsF(rowFont_).horizontalAdvance(text) + 6);
        paintPill({card.rect.right() + 9 - width, card.rect.top() - 6, width, 14}, text, theme::added, Qt::white,
                  QPen(palette_.paper, 1));
    }

    /// Paints a bar that grows from the right, and the percentage.
    void paintTimeShare(const QRectF& row, double share) {
        QRectF bar = row.adjusted(3, 1, -3, -1);
        bar.setLeft(bar.right() - bar.width() * std::clamp(share, 0.0, 1.0));
        painter_.fillRect(bar, theme::mix(palette_.card, theme::removed, 0.3F));
        paintText(row.adjusted(0, 0, -theme::padding / 2, 0),
                  share < 0.01 ? "<1%" : QString("%1%").arg(qRound(100 * share)), rowFont_, palette_.ink,
                  Qt::AlignRight);
    }

    /// Paints a small label on the card's top left corner.
    /// One line lies at the card's corner. Two lie on its upper and lower edge, where they cover no neighbour.
    void paintLabel(const QRectF& card, const QString& text, const QColor& fill) {
        const QStringList lines = text.split('\n');
        for (double top = card.top() - 9; const QString& line : lines) {
            const double width = std::max(15.0, QFontMetricsF(rowFont_).horizontalAdvance(line) + 6);
            const double left = card.left() + (lines.size() == 1 ? 7 - width : -7);
            paintPill({left, top, width, 14}, line, fill, Qt::white, Qt::NoPen);
            top = card.bottom() - 4;
        }
    }

    void paintBorder(const QRectF& rect, const QPen& pen, double radius = corner) {
        painter_.setPen(pen);
        painter_.setBrush(Qt::NoBrush);
        paintBox(grown(rect, 2.5), radius + 2);
    }

    void paintPill(const QRectF& rect, const QString& text, const QColor& fill, const QColor& ink, const QPen& border) {
        painter_.setPen(border);
        painter_.setBrush(fill);
        paintBox(rect, rect.height() / 2);
        paintText(rect, text, rowFont_, ink, Qt::AlignHCenter);
    }

    void paintBox(const QRectF& rect, double radius) {
        if (hasText())
            painter_.drawRoundedRect(rect, radius, radius);
        else
            painter_.drawRect(rect);
    }

    void paintText(const QRectF& rect, const QString& text, const QFont& font, const QColor& ink, Qt::Alignment side) {
        if (options_.zoom < (&font == &titleFont_ ? textFromZoom : smallTextFromZoom) || text.isEmpty())
            return;
        painter_.setFont(font);
        painter_.setPen(ink);
        painter_.drawText(rect, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextDontClip | Qt::TextSingleLine,
                          text);
    }

    QPainter& painter_;
    const Band& band_;
    QRectF area_;
    const PaintOptions& options_;
    const theme::Palette& palette_;
    QFont titleFont_ = theme::titleFont();
    QFont rowFont_ = theme::rowFont();
};

} // namespace

void paintScene(QPainter& painter, const Scene& scene, const QRectF& area, const PaintOptions& options) {
    const auto bands = scene.bandsIn(grown(area, 2 * highlightMargin));
    std::size_t cards = 0;
    for (const Scene::PlacedBand& placed : bands)
        cards += placed.band->cards.size();
    const bool isFar = options.zoom < curvesFromZoom;
    const QTransform transform = painter.transform();
    painter.setRenderHint(QPainter::Antialiasing, !isFar);
    FarPainter far(painter, scene.flow(), options);
    for (const Scene::PlacedBand& placed : bands) {
        if (isFar) {
            painter.translate(placed.origin);
            cards > mostCards ? far.paintBlock(placed) : far.paintCards(*placed.band);
        } else {
            NearPainter near(painter, *placed.band, area.translated(-placed.origin), options);
            near.paintJoins(scene.joinsInto(placed));
            painter.translate(placed.origin);
            near.paint();
        }
        painter.setTransform(transform);
    }
}

} // namespace fuselens::ui
