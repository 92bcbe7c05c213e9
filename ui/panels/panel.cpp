#include "ui/panels/panel.h"

#include <QEvent>

#include <utility>

namespace fuselens::ui {

Panel::Panel(Document& document, GraphView& graph) : document_(document), graph_(graph) {
    connect(&worker_, &Worker::failed, &document, &Document::failed);
    connect(&document.history(), &History::modifiedChanged, this, [this, &history = document.history()] {
        if (std::exchange(version_, history.version()) != history.version())
            onModelChanged();
    });
}

void Panel::dismiss() {
    hide();
    worker_.cancel();
    heat_ = nullptr;
}

bool Panel::event(QEvent* event) {
    if (heat_ && (event->type() == QEvent::Show || event->type() == QEvent::Hide))
        colourGraph();
    return QWidget::event(event);
}

void Panel::open() {
    show();
    emit wanted();
}

void Panel::setHeat(Heat heat) {
    heat_ = std::make_shared<Heat>(std::move(heat));
    colourGraph();
}

} // namespace fuselens::ui
