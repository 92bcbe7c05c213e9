#include "ui/report/trade_off.h"

#include "core/optimize/evidence.h"
#include "core/shrink/search/budgets.h"
#include "ui/canvas/text.h"

#include <QBuffer>
#include <QLineF>
#include <QPainter>
#include <QSvgGenerator>

#include <algorithm>
#include <cmath>

namespace fuselens::ui {
namespace {

constexpr double pointRadius = 4.5;

/// The root keeps small losses apart, and makes the axis of first choices linear.
double distanceOf(Measure measure, double figure) {
    return std::sqrt(std::max(lossOf(measure, figure), 0.0));
}

QColor colourOf(const Candidate& candidate) {
    if (!candidate.meetsBudgets)
        return theme::removed;
    return candidate.assumes.empty() ? theme::selection : theme::doubt;
}

/// The figure of a model that loses nothing.
double perfectFigureOf(Measure measure) {
    if (measure == Measure::Snr)
        return HUGE_VAL;
    return traitsOf(measure).isHigherBetter ? 1 : 0;
}

/// 1, 2 or 5 times a power of ten, so that the range gets two to five ticks.
double tickStepFor(double range) {
    const double power = std::pow(10, std::floor(std::log10(range / 2)));
    if (range >= 10 * power)
        return 5 * power;
    return range >= 4 * power ? 2 * power : power;
}

} // namespace

TradeOff::TradeOff(const Optimization& found, QSizeF size) : found_(found), area_({}, size) {
    if (found.budgets.contains(measure_))
        furthest_ = distanceOf(measure_, found.budgets.at(measure_));
    for (const Candidate& candidate : found.candidates) {
        top_ = std::max(top_, 1.1 * heightOf(candidate));
        if (const auto figure = candidate.figureOf(measure_); figure && std::isfinite(distanceOf(measure_, *figure)))
            furthest_ = std::max(furthest_, distanceOf(measure_, *figure));
    }
}

QByteArray TradeOff::svgOf(const Optimization& found) {
    constexpr QSize size(640, 300);
    QBuffer bytes;
    QSvgGenerator svg;
    svg.setOutputDevice(&bytes);
    svg.setResolution(96);
    svg.setSize(size);
    svg.setViewBox(QRect({}, size));
    svg.setTitle("The candidates");
    QPainter painter(&svg);
    TradeOff(found, size).paint(painter, theme::light);
    painter.end();
    return bytes.data();
}

double TradeOff::heightOf(const Candidate& candidate) const {
    return showsSpeed_ ? candidate.timing->speed() : static_cast<double>(candidate.bytes);
}

/// A loss without bound lies at the edge.
double TradeOff::xOf(std::optional<double> figure) const {
    constexpr double inset = 18;
    const double distance = figure ? distanceOf(measure_, *figure) : 0;
    if (distance == 0)
        return frame_.left() + inset;
    const double share = std::isfinite(distance) ? 0.85 * distance / furthest_ : 1;
    return frame_.left() + inset + share * (frame_.width() - inset);
}

QPointF TradeOff::placeOf(std::size_t candidate) const {
    const Candidate& one = found_.candidates.at(candidate);
    return {xOf(one.figureOf(measure_)), yOf(heightOf(one))};
}

std::optional<std::size_t> TradeOff::candidateAt(QPointF point) const {
    constexpr double reach = 24;
    const auto distanceTo = [&](std::size_t candidate) { return QLineF(point, placeOf(candidate)).length(); };
    const std::size_t nearest = std::ranges::min(std::views::iota(0UZ, found_.candidates.size()), {}, distanceTo);
    return distanceTo(nearest) <= reach ? std::optional(nearest) : std::nullopt;
}

QString TradeOff::labelOf(std::size_t candidate) const {
    const Candidate& one = found_.candidates[candidate];
    const std::string speed = one.timing ? speedText(one.timing->speed()) + " · " : "";
    if (const auto figure = one.figureOf(measure_))
        return qt(formatted("{}{} · {}", speed, byteSize(one.bytes), traitsOf(measure_).text(*figure)));
    return plain(formatted("{} · {}{}", one.name, candidate == 0 ? "" : speed, byteSize(one.bytes)));
}

void TradeOff::paint(QPainter& painter, const theme::Palette& colours, std::optional<std::size_t> marked) const {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(area_, colours.card);
    painter.setFont(theme::rowFont());
    paintHeights(painter, colours);
    paintLosses(painter, colours);
    // The chosen candidate comes last, since others may lie at the same place.
    std::vector<std::size_t> order(std::from_range, std::views::iota(0UZ, found_.candidates.size()));
    std::ranges::stable_partition(order, [this](std::size_t index) { return index != found_.chosen; });
    for (const std::size_t index : order) {
        const Candidate& one = found_.candidates[index];
        const bool isChosen = index == found_.chosen;
        const QColor colour = colours.legible(colourOf(one));
        painter.setPen(QPen(index == 0 && !isChosen ? colours.faintInk : colour, 1.6));
        painter.setBrush(isChosen ? colour : colours.card);
        painter.drawEllipse(placeOf(index), pointRadius, pointRadius);
    }
    if (marked) {
        painter.setPen(QPen(colours.ink, 1));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(placeOf(*marked), pointRadius + 3.5, pointRadius + 3.5);
    }
    paintLabels(painter, colours, marked);
}

void TradeOff::paintHeights(QPainter& painter, const theme::Palette& colours) const {
    const double step = tickStepFor(top_);
    for (int tick = 0; tick * step <= top_; ++tick) {
        const double height = tick * step;
        const double y = yOf(height);
        painter.setPen(colours.terminal);
        painter.drawLine(QLineF(frame_.left(), y, frame_.right(), y));
        painter.setPen(colours.faintInk);
        painter.drawText(QRectF(0, y - 8, frame_.left() - 6, 16), Qt::AlignRight | Qt::AlignVCenter,
                         qt(showsSpeed_ ? formatted("{:g}×", height) : byteSize(static_cast<std::uint64_t>(height))));
    }
    painter.drawText(QRectF(0, 2, frame_.left() - 6, 16), Qt::AlignRight, showsSpeed_ ? "speed" : "size");
}

void TradeOff::paintLosses(QPainter& painter, const theme::Palette& colours) const {
    const MeasureTraits& traits = traitsOf(measure_);
    const auto tick = [&](double x, const QString& text) {
        painter.drawLine(QLineF(x, frame_.bottom(), x, frame_.bottom() + 3));
        painter.drawText(QRectF(x - 60, frame_.bottom() + 3, 120, 15), Qt::AlignHCenter, text);
    };
    painter.setPen(colours.faintInk);
    painter.drawLine(QLineF(frame_.bottomLeft(), frame_.bottomRight()));
    // A rounded model may keep all first choices, and is still not the same.
    const bool hasAxis = furthest_ > 0 || std::ranges::any_of(found_.candidates, &Candidate::rounds);
    tick(xOf({}), hasAxis ? qt(traits.text(perfectFigureOf(measure_))) : "same");
    painter.drawText(QRectF(frame_.left(), frame_.bottom() + 18, frame_.width(), 15), Qt::AlignHCenter,
                     hasAxis ? traits.title : "results; a budget would allow some loss");
    const auto budget = found_.budgets.find(measure_);
    const double ofBudget = budget == found_.budgets.end() ? xOf({}) : xOf(budget->second);
    for (const Candidate& one : found_.candidates)
        if (const auto figure = one.figureOf(measure_);
            figure && distanceOf(measure_, *figure) == furthest_ && xOf(figure) > ofBudget + 70)
            tick(xOf(figure), qt(traits.text(*figure)));
    painter.setPen(QPen(colours.legible(theme::removed), 1, Qt::DashLine));
    if (const auto limit = static_cast<double>(found_.maxBytes.value_or(0)); !showsSpeed_ && limit > 0 && limit < top_)
        painter.drawLine(QLineF(frame_.left(), yOf(limit), frame_.right(), yOf(limit)));
    if (budget == found_.budgets.end())
        return;
    painter.fillRect(QRectF(QPointF(ofBudget, frame_.top()), frame_.bottomRight()),
                     QColor(theme::removed.red(), theme::removed.green(), theme::removed.blue(), 16));
    painter.drawLine(QLineF(ofBudget, frame_.top(), ofBudget, frame_.bottom()));
    painter.drawText(QRectF(ofBudget - 60, 2, 120, 16), Qt::AlignHCenter, "budget");
    if (ofBudget > xOf({}) + 40)
        tick(ofBudget, qt(traits.text(budget->second)));
}

/// Each label takes the first free place around its point, or is left out. The important ones choose first.
void TradeOff::paintLabels(QPainter& painter, const theme::Palette& colours, std::optional<std::size_t> marked) const {
    constexpr double gap = pointRadius + 6;
    std::vector<std::size_t> order(std::from_range, std::views::iota(0UZ, found_.candidates.size()));
    std::vector<QRectF> taken;
    for (const std::size_t index : order)
        taken.emplace_back(placeOf(index) - QPointF(pointRadius, pointRadius), 2 * QSizeF(pointRadius, pointRadius));
    std::ranges::stable_sort(
        order, {}, [&](std::size_t index) { return std::pair(index != found_.chosen, index != marked && index > 1); });
    for (const std::size_t index : order) {
        const QString label = labelOf(index);
        const QSizeF size = QFontMetricsF(painter.font()).size(Qt::TextSingleLine, label) + QSizeF(2, 0);
        std::vector<QRectF> places;
        for (const double rows : {0, 1, -1})
            for (const double x : {gap, -gap - size.width()})
                places.emplace_back(placeOf(index) + QPointF(x, (rows - 0.5) * size.height()), size);
        const auto free = std::ranges::find_if(places, [&](const QRectF& place) {
            return frame_.adjusted(0, -8, 12, 0).contains(place) &&
                   std::ranges::none_of(taken, [&](const QRectF& other) { return other.intersects(place); });
        });
        if (free == places.end())
            continue;
        painter.setPen(index == found_.chosen || index == marked ? colours.ink : colours.faintInk);
        painter.drawText(taken.emplace_back(*free), Qt::TextSingleLine | Qt::TextDontClip, label);
    }
}

} // namespace fuselens::ui
