#include "ui/window/bars.h"

#include "ui/canvas/text.h"

#include <QHBoxLayout>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>
#include <QToolButton>

namespace fuselens::ui {

StatusBar::StatusBar(Document& document) {
    auto* bar = new QProgressBar;
    auto* cancel = new QToolButton;
    auto* selected = new QLabel;
    auto* delay = new QTimer(this);
    bar->setFixedWidth(260);
    cancel->setText("Cancel");
    selected->setObjectName("selected");
    addPermanentWidget(bar);
    addPermanentWidget(cancel);
    addPermanentWidget(selected);
    bar->hide();
    cancel->hide();

    // Quick jobs come and go without a flash of the bar.
    delay->setInterval(150);
    connect(delay, &QTimer::timeout, this, [=, &document] {
        bar->show();
        cancel->setVisible(document.canCancel());
    });
    connect(&document, &Document::busyChanged, this, [=, &document] {
        bar->setRange(0, 0);
        if (document.isBusy()) {
            delay->start();
            return;
        }
        delay->stop();
        bar->hide();
        cancel->hide();
    });
    connect(&document, &Document::progressed, this, [=, this](const QString& stage, int percent) {
        if (percent < 0)
            showMessage(stage, 1000); // a bar without an end shows no text

        bar->setRange(0, percent < 0 ? 0 : 100);
        bar->setFormat(stage + " %p%");
        bar->setValue(percent);
    });
    connect(cancel, &QToolButton::clicked, &document, &Document::cancel);
    connect(&document, &Document::noted, this, [this](const QString& text) { showMessage(text, 15'000); });
    connect(&document.selection(), &Selection::changed, this, [=, &document] {
        const std::size_t count = document.selection().items().group.size();
        selected->setText(count == 0 ? "" : QString("%1 selected").arg(count));
    });
}

Banner::Banner() {
    setObjectName("banner");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    (new QHBoxLayout(this))->addWidget(text_, 1);
    layout()->setContentsMargins(10, 4, 6, 4);
    hide();
}

void Banner::offer(const QString& text, Choices choices) {
    for (QPushButton* old : findChildren<QPushButton*>()) {
        old->hide();
        old->deleteLater();
    }
    text_->setText(text);
    choices.emplace_back("&Dismiss", [] {});
    for (const auto& choice : choices) {
        auto* button = new QPushButton(choice.first);
        layout()->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, action = choice.second] {
            hide();
            action();
        });
    }
    show();
}

} // namespace fuselens::ui
