#pragma once

#include "core/session/survey/finding.h"
#include "ui/canvas/card.h"

#include <QColor>
#include <QPainterPath>
#include <QPolygonF>

namespace fuselens::ui {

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
