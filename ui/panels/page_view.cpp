#include "ui/panels/page_view.h"

#include "ui/canvas/theme.h"

#include <QEvent>
#include <QStackedLayout>

namespace fuselens::ui {

PageView::PageView(const QString& name, QWidget* filled) {
    if (filled) {
        (new QStackedLayout(filled))->addWidget(this);
        filled->setFocusProxy(this);
    }
    setAccessibleName(name);
    setOpenLinks(false);
    setTabChangesFocus(true);
}

void PageView::showPage(const QString& html) {
    const theme::Palette& colours = theme::current();
    document()->setDefaultStyleSheet(
        QString("a { color: %1; text-decoration: none } .faint { color: %2 } .doubt { color: %3 } "
                ".name { color: %2; padding-right: 8px; white-space: nowrap } "
                ".heading { font-weight: bold; padding-top: 8px }")
            .arg(colours.legible(theme::selection).name(), colours.faintInk.name(),
                 colours.legible(theme::doubt).name()));
    html_ = html;
    setHtml(html);
}

void PageView::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        showPage(html_);
}

} // namespace fuselens::ui
