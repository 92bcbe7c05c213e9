#pragma once

#include "core/recipe/survey.h"

#include <QColor>
#include <QPainterPath>

#include <span>

namespace fuselens::ui {

/// A graph, laid out and ready to paint. It is built off the interface thread, and never changes afterwards.
struct Scene {
    struct Card {
        struct Row {
            QString name;
            QString text;
        };

        /// None for an input or output, which has a value instead.
        NodeId node;
        /// A node's first output.
        ValueId value;
        QString title;
        std::vector<Row> rows;
        QString tooltip;
        QColor colour;
        QRectF rect;
        /// Names the card across edits. A fused node takes over the key of the last node that it replaced.
        std::uint32_t key = 0;
    };
    struct Link {
        int from = 0;
        int to = 0;
        ValueId value;
        QString name;
        QString shape;
    };
    struct Wire {
        int link = 0;
        QPainterPath path;
        QRectF bounds;
        /// Empty unless it ends at a card.
        QPolygonF arrow;
        /// Where the shape is written. Null if it is not.
        QRectF label;
    };
    /// Stands for a link's far end.
    struct Tag {
        QRectF rect;
        QString text;
        int farCard = 0;
    };
    struct Highlight {
        MatchKey key;
        Finding::Kind kind = Finding::Kind::Applicable;
        QString badge;
        std::vector<int> cards;
        /// The wires between its cards.
        QPainterPath wires;
        /// The card in a near miss's way, or -1.
        int blocker = -1;
        QRectF bounds;
        QRectF badgeRect;

        bool isMinor() const { return key.fusion->isMinor; }
    };
    struct Band {
        QRectF bounds;
        std::vector<int> cards;
        std::vector<Wire> wires;
        std::vector<Tag> tags;
        std::vector<int> highlights;
    };

    std::vector<Card> cards;
    std::vector<Link> links;
    std::vector<Highlight> highlights;
    /// From top to bottom.
    std::vector<Band> bands;
    QRectF bounds;
    std::vector<std::uint32_t> cuts;
    std::unordered_map<std::uint32_t, int> cardByKey;
    std::unordered_map<NodeId, int> cardByNode;
    std::map<MatchKey, int> highlightByKey;

    std::span<const Band> bandsIn(const QRectF& area) const;
    /// Each is null if there is none.
    const Card* cardOf(NodeId node) const;
    /// The card that gives the value, or else one that reads it.
    const Card* cardOf(const Model& model, ValueId value) const;
    const Highlight* highlightOf(MatchKey key) const;
    const Card* cardAt(QPointF point) const;
    const Tag* tagAt(QPointF point) const;
    const Link* linkAt(QPointF point) const;
    /// Applicable matches first, then from small to large. Minor ones come last.
    std::vector<const Highlight*> highlightsAt(QPointF point) const;

    static std::uint32_t keyOf(ValueId value) { return 2 * value.index; }
};

/// How far a highlight reaches beyond its cards.
inline constexpr double highlightMargin = 9;

inline QRectF grown(const QRectF& rect, double margin) {
    return rect.adjusted(-margin, -margin, margin, margin);
}

} // namespace fuselens::ui
