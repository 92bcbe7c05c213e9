#include "ui/panels/panel.h"

#include <QPushButton>

#include <utility>

namespace fuselens::ui {

Panel::Panel(Document& document, GraphView& graph) : document_(document), graph_(graph) {
    connect(&worker_, &Worker::failed, &document, &Document::failed);
    connect(&graph, &GraphView::heatTakenFrom, this, [this](const QObject* owner) {
        if (owner == this)
            dismiss();
    });
    connect(&document.history(), &History::modifiedChanged, this, [this, &history = document.history()] {
        if (std::exchange(version_, history.version()) != history.version())
            onModelChanged();
    });
}

void Panel::dismiss() {
    hide();
    worker_.cancel();
    graph_.setHeat(this, nullptr);
}

QPushButton* Panel::closeButton() const {
    auto* button = new QPushButton("Close");
    connect(button, &QPushButton::clicked, this, &Panel::dismiss);
    return button;
}

} // namespace fuselens::ui
