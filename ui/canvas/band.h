// What is painted: cards, wires, tags, frames and highlights. A *band* holds those of one segment of the layout.
#pragma once

#include "core/picture/outline/outline.h"
#include "core/session/survey/finding.h"
#include "ui/canvas/theme.h"

#include <QPainterPath>
#include <QPolygonF>
#include <QTransform>

namespace fuselens::ui {

/// The box of a node, fold, input or output: a title, rows of text, and a badge for each finding that ends here.
struct Card {
    /// In a before/after preview, what the change does to the node.
    enum class Fate { None, Removed, Added, Kept };

    struct Row {
        QString name;
        QString text;
        /// Set if the row is a chip or a body, which a click opens or closes.
        std::optional<Handle> handle;
    };

    Outline::Item item;
    QString title;
    std::vector<Row> rows;
    int badgeCount = 0;
    /// The precision of quantized layers, such as "int8", which is shown beside the title.
    QString precision;
    /// The number of matches inside a fold, which is shown on its corner.
    std::size_t matchCount = 0;
    /// Whether the end of the last row is kept free for the card's share of the model's time.
    bool showsTime = false;
    QString tooltip;
    QColor colour;
    Fate fate = Fate::None;
    /// Whether the card stands for several nodes or values.
    bool isStack = false;
    QRectF rect;

    bool isFold() const { return item.kind == Outline::Item::Kind::Fold; }
    /// Whether the card is a graph input or output.
    bool isTerminal() const { return !item.node; }

    double height() const {
        return theme::titleHeight + (rows.empty() ? 0 : 4) + theme::rowHeight * (std::ssize(rows) + badgeCount);
    }
    QRectF rowRect(std::ptrdiff_t row) const {
        return {rect.left(), rect.top() + theme::titleHeight + 2 + row * theme::rowHeight, rect.width(),
                theme::rowHeight};
    }
    QRectF badgeRect(int badge) const {
        return {rect.left(), rect.bottom() - (badgeCount - badge) * theme::rowHeight, rect.width(), theme::rowHeight};
    }
};

struct Wire {
    ValueId value;
    QPainterPath path;
    QRectF bounds;
    /// The arrowhead, which is empty unless the wire ends at a card.
    QPolygonF arrow;
    /// The value's shape, and after a run its element type too if that has changed.
    QString shape;
    /// Where `shape` is written. Null if it is left out.
    QRectF label;
};

/// A label that stands for the far end of a long link.
struct Tag {
    QRectF rect;
    QString text;
    Outline::Item far;
};

/// The part of an open group that lies in one band.
struct Frame {
    QRectF rect;
    QString title;
    /// Where the title is written. A click there folds the group.
    QRectF label;
    Handle handle;
};

/// The part of a finding that lies in one band.
struct Highlight {
    MatchKey key;
    Finding::Kind kind = Finding::Kind::Applicable;
    QColor colour;
    QString badge;
    std::vector<int> cards;
    /// The wires between its cards.
    QPainterPath wires;
    /// The card that keeps a near miss from matching, or -1.
    int blocker = -1;
    QRectF bounds;
    /// The badge lies at the foot of the last card. Null for a minor fusion, which has none.
    QRectF badgeRect;

    /// Like tidying, an alternative stands out only while it is selected.
    bool isMinor() const {
        return key.fusion->isMinor || kind == Finding::Kind::Alternative || kind == Finding::Kind::Slower;
    }
};

/// A band starts at y = 0, or in a horizontal layout at x = 0. Scenes share the bands that an edit left unchanged.
struct Band {
    QRectF bounds;
    std::vector<Card> cards;
    std::vector<Wire> wires;
    std::vector<Tag> tags;
    std::vector<Frame> frames;
    std::vector<Highlight> highlights;
    /// Where values come in from the band before, and leave for the next.
    std::map<ValueId, QPointF> inPorts;
    std::map<ValueId, QPointF> outPorts;
};

/// Swaps x and y. It turns a horizontal layout into a vertical one, and back.
inline const QTransform transposition(0, 1, 1, 0, 0, 0);

/// How far a highlight reaches beyond its cards.
inline constexpr double highlightMargin = 9;

inline QRectF grown(const QRectF& rect, double margin) {
    return rect.adjusted(-margin, -margin, margin, margin);
}

} // namespace fuselens::ui
