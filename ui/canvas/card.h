#pragma once

#include "core/picture/outline/outline.h"
#include "ui/canvas/theme.h"

#include <QRectF>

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

} // namespace fuselens::ui
