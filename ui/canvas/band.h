#pragma once

#include "core/picture/outline/outline.h"
#include "core/session/survey/finding.h"
#include "ui/canvas/theme.h"

#include <QPainterPath>
#include <QPolygonF>

namespace fuselens::ui {

/// A node, a fold, an input or an output, ready to paint: a title, rows, and the badges of the findings that end in it.
struct Card {
    /// What a change does to it.
    enum class Fate { None, Removed, Added, Kept };

    struct Row {
        QString name;
        QString text;
        /// A row that has one is a chip.
        std::optional<Handle> handle;
    };

    Outline::Item item;
    QString title;
    std::vector<Row> rows;
    int badgeCount = 0;
    QString tooltip;
    QColor colour;
    Fate fate = Fate::None;
    /// Whether it stands for several nodes or values.
    bool isStack = false;
    QRectF rect;

    bool isFold() const { return item.kind == Outline::Item::Kind::Fold; }
    /// Whether it is an input or an output.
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
    /// Empty unless it ends at a card.
    QPolygonF arrow;
    QString shape;
    /// Where the shape is written. Null if it is not.
    QRectF label;
};

/// Stands for a link's far end.
struct Tag {
    QRectF rect;
    QString text;
    Outline::Item far;
};

/// The part of an open group that lies in one band.
struct Frame {
    QRectF rect;
    QString title;
    /// A click on it folds the group.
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
    /// The card in a near miss's way, or -1.
    int blocker = -1;
    QRectF bounds;
    /// At the foot of its last card. Null for a minor one.
    QRectF badgeRect;

    bool isMinor() const { return key.fusion->isMinor; }
};

/// One segment of a graph, ready to paint, with its top at y = 0. Scenes share the bands that an edit left alone.
struct Band {
    QRectF bounds;
    std::vector<Card> cards;
    std::vector<Wire> wires;
    std::vector<Tag> tags;
    std::vector<Frame> frames;
    std::vector<Highlight> highlights;
    /// Where values come in from the band above, and leave for the one below.
    std::map<ValueId, QPointF> inPorts;
    std::map<ValueId, QPointF> outPorts;
};

/// How far a highlight reaches beyond its cards.
inline constexpr double highlightMargin = 9;

inline QRectF grown(const QRectF& rect, double margin) {
    return rect.adjusted(-margin, -margin, margin, margin);
}

} // namespace fuselens::ui
