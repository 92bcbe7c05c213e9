#include "ui/window/banner.h"

#include <QHBoxLayout>
#include <QPushButton>
#include <QSizePolicy>

namespace fuselens::ui {

Banner::Banner() {
    setObjectName("banner");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    text_->setObjectName("notice");
    text_->setTextFormat(Qt::PlainText);
    text_->setWordWrap(true);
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
