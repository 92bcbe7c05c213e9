#include "ui/panels/trade_off_view.h"

#include "ui/report/trade_off.h"

#include <QKeyEvent>
#include <QPainter>

#include <utility>

namespace fuselens::ui {

TradeOffView::TradeOffView() {
    setAccessibleName("Candidates");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumWidth(240);
}

void TradeOffView::plot(std::shared_ptr<const Optimization> found) {
    found_ = std::move(found);
    for (std::optional<std::size_t>* index : {&selected_, &pointed_})
        if (!found_ || *index >= found_->candidates.size())
            index->reset();
    update();
}

QPoint TradeOffView::placeOf(std::size_t candidate) const {
    return TradeOff(*found_, size()).placeOf(candidate).toPoint();
}

void TradeOffView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (found_)
        TradeOff(*found_, size()).paint(painter, theme::current(), shown());
    else
        painter.fillRect(rect(), theme::current().card);
}

void TradeOffView::mouseMoveEvent(QMouseEvent* event) {
    if (found_)
        pointAt(TradeOff(*found_, size()).candidateAt(event->position()));
}

void TradeOffView::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
    if (pointed_)
        select(*pointed_);
}

void TradeOffView::leaveEvent(QEvent* /*event*/) {
    pointAt({});
}

void TradeOffView::keyPressEvent(QKeyEvent* event) {
    const bool goesOn = event->key() == Qt::Key_Right || event->key() == Qt::Key_Down;
    if (!found_ || (!goesOn && event->key() != Qt::Key_Left && event->key() != Qt::Key_Up)) {
        QWidget::keyPressEvent(event);
        return;
    }
    const std::size_t count = found_->candidates.size();
    pointed_.reset();
    select((selected() + (goesOn ? 1 : count - 1)) % count);
}

void TradeOffView::pointAt(std::optional<std::size_t> candidate) {
    if (std::exchange(pointed_, candidate) == candidate)
        return;
    setCursor(candidate ? Qt::PointingHandCursor : Qt::ArrowCursor);
    update();
    emit changed();
}

void TradeOffView::select(std::size_t candidate) {
    selected_ = candidate;
    update();
    emit changed();
}

} // namespace fuselens::ui
