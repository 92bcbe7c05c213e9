#include "ui/panels/drawer.h"

#include "ui/dialogs/panes.h"

#include <QEvent>
#include <QTabBar>
#include <QToolButton>
#include <QVBoxLayout>

#include <algorithm>
#include <ranges>

namespace fuselens::ui {

Drawer::Drawer(std::vector<Tab> tabs) : tabs_(std::move(tabs)), bar_(new QTabBar) {
    setObjectName("drawer");
    setAttribute(Qt::WA_StyledBackground);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Maximum);
    bar_->setAccessibleName("Drawer");
    // Pages differ in height, and tabs at the bottom stay under the pointer.
    bar_->setShape(QTabBar::RoundedSouth);
    bar_->setDocumentMode(true);
    bar_->setExpanding(false);
    bar_->setFocusPolicy(Qt::TabFocus);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 1, 0, 0);
    column->setSpacing(0);
    for (const Tab& tab : tabs_) {
        // The page's own visibility says whether it is open, and that of the sheet around it whether it is in front.
        column->addWidget(stacked({tab.page}));
        tab.page->hide();
        tab.page->installEventFilter(this);
        const int index = bar_->addTab(tab.title);
        if (!tab.close)
            continue;
        auto* close = new QToolButton;
        close->setObjectName("closeTab");
        close->setText("✕");
        close->setAccessibleName("Close " + tab.title);
        close->setFocusPolicy(Qt::NoFocus);
        connect(close, &QToolButton::clicked, this, tab.close);
        bar_->setTabButton(index, QTabBar::RightSide, close);
    }
    column->addWidget(bar_);
    connect(bar_, &QTabBar::currentChanged, this, [this](int index) { bringToFront(tabs_.at(index).page); });
    showFront();
}

int Drawer::indexOf(const QObject* page) const {
    return static_cast<int>(std::ranges::find(tabs_, page, &Tab::page) - tabs_.begin());
}

void Drawer::bringToFront(const QWidget* page) {
    if (const int index = indexOf(page); std::erase(open_, index) > 0) {
        open_.push_back(index);
        showFront();
    }
}

void Drawer::setRoom(int height) {
    for (const Tab& tab : tabs_)
        if (const int forPage = height - 1 - bar_->sizeHint().height(); tab.isAside)
            tab.page->parentWidget()->setMaximumHeight(forPage);
        else
            tab.page->parentWidget()->setFixedHeight(forPage);
}

bool Drawer::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::ShowToParent || event->type() == QEvent::HideToParent) {
        const int index = indexOf(watched);
        std::erase(open_, index);
        if (event->type() == QEvent::ShowToParent)
            open_.insert(tabs_.at(index).isAside ? open_.begin() : open_.end(), index);
        showFront();
    }
    return false;
}

void Drawer::showFront() {
    const QSignalBlocker quiet(bar_);
    const int front = open_.empty() ? -1 : open_.back();
    for (const auto [index, tab] : std::views::enumerate(tabs_)) {
        if (index != front && tab.page->isAncestorOf(window()->focusWidget()))
            emit focusReleased();
        tab.page->parentWidget()->setVisible(index == front);
        // A call that changes nothing would make Qt forget that it has to lay out the tabs.
        if (const int place = static_cast<int>(index); bar_->isTabVisible(place) != std::ranges::contains(open_, place))
            bar_->setTabVisible(place, !bar_->isTabVisible(place));
    }
    bar_->setCurrentIndex(front);
    bar_->update();
    setHidden(open_.empty());
    // The layout is updated now, so that the next scroll to the selection uses the graph's new size.
    layout()->activate();
    if (parentWidget())
        parentWidget()->layout()->activate();
}

} // namespace fuselens::ui
