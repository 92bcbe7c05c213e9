#pragma once

#include <QEvent>
#include <QTextBrowser>

namespace fuselens::ui {

/// Shows a Page in the colours of the theme. It follows no link itself.
class PageView : public QTextBrowser {
    Q_OBJECT

public:
    /// If `filled` is given, the view takes all of its area.
    explicit PageView(const QString& name, QWidget* filled = nullptr);

    void showPage(const QString& html);

protected:
    void changeEvent(QEvent* event) override;

private:
    QString html_;
};

} // namespace fuselens::ui
