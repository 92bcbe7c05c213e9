#include "ui/panels/stage.h"

#include "ui/canvas/minimap.h"

#include <QGridLayout>

namespace fuselens::ui {

Stage::Stage(Document& document)
    : document_(document), graph_(new GraphView(document)), minimap_(new Minimap(*graph_)),
      sides_(new BeforeAfter(document)), bar_(new MatchBar(document)) {
    // The graph stays laid out beneath the before-and-after view, so that it is at the match when that view closes.
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->addWidget(withMinimap(*graph_, *minimap_), 0, 0);
    grid->addWidget(sides_, 0, 0);
    sides_->hide();

    connect(bar_, &MatchBar::changeFound, sides_, &BeforeAfter::setChange);
    connect(bar_, &MatchBar::comparingChosen, this, &Stage::setComparing);
    connect(bar_, &MatchBar::hovered, this, [this](ValueId value) {
        sides_->highlight(value);
        graph_->setLit(value ? std::vector{value} : std::vector<ValueId>());
    });
    connect(&document.selection(), &Selection::changed, this, &Stage::showChosenView);
    connect(&document.navigation(), &Navigation::revealRequested, this, &Stage::compareIfTooLarge);
}

void Stage::setComparing(bool isComparing) {
    prefersComparing_ = isComparing;
    oversizedMatch_ = {};
    showChosenView();
}

void Stage::compareIfTooLarge() {
    if (const Finding* match = document_.selection().match();
        match && !graph_->hasRoomFor(graph_->scene().areaOf(*match)))
        oversizedMatch_ = match->key;
    showChosenView();
}

void Stage::showChosenView() {
    if (!document_.selection().items().findings.contains(oversizedMatch_))
        oversizedMatch_ = {};
    const bool isComparing = canCompare() && (prefersComparing_ || oversizedMatch_.fusion);
    const bool hadFocus = graph_->hasFocus() || sides_->isAncestorOf(window()->focusWidget());
    sides_->setGeometry(graph_->geometry() | minimap_->geometry());
    sides_->setVisible(isComparing);
    bar_->setComparing(isComparing);
    if (hadFocus)
        canvas().setFocus();
}

} // namespace fuselens::ui
