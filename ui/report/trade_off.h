// Plots the candidates of an optimization: speed or size against loss, with the source, the exact result and the
// budget marked. The window, the reviewer's page and notebooks all show this plot.
#pragma once

#include "core/optimize/optimization.h"
#include "ui/canvas/theme.h"

#include <QRectF>

class QPainter;

namespace fuselens::ui {

class TradeOff {
public:
    /// `found` must outlive this.
    TradeOff(const Optimization& found, QSizeF size);

    static QByteArray svgOf(const Optimization& found);

    QPointF placeOf(std::size_t candidate) const;
    /// The nearest candidate, if one is within reach of a pointer.
    std::optional<std::size_t> candidateAt(QPointF point) const;
    /// `marked` gets a ring.
    void paint(QPainter& painter, const theme::Palette& colours, std::optional<std::size_t> marked = {}) const;

private:
    /// The speed, or else the bytes.
    double heightOf(const Candidate& candidate) const;
    double xOf(std::optional<double> figure) const;
    double yOf(double height) const { return frame_.bottom() - frame_.height() * height / top_; }
    QString labelOf(std::size_t candidate) const;
    void paintHeights(QPainter& painter, const theme::Palette& colours) const;
    void paintLosses(QPainter& painter, const theme::Palette& colours) const;
    void paintLabels(QPainter& painter, const theme::Palette& colours, std::optional<std::size_t> marked) const;

    const Optimization& found_;
    const QRectF area_;
    const QRectF frame_ = area_.adjusted(58, 22, -14, -34);
    const Measure measure_ = found_.measure();
    const bool showsSpeed_ = found_.aim == Aim::Speed && !found_.workloads.empty();
    double top_ = 0;
    /// The largest distance from the same results that is shown.
    double furthest_ = 0;
};

} // namespace fuselens::ui
