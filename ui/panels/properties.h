#pragma once

#include "ui/document/document.h"

#include <QTextBrowser>

namespace fuselens::ui {

/// Describes the selected node or value, or else the model. Names are links.
class Properties : public QTextBrowser {
    Q_OBJECT

public:
    explicit Properties(Document& document);

    /// Shows what each fusion has to say about the selected node.
    void askWhyNotHere();

private:
    void refresh();
    void follow(const QUrl& link);

    Document& document_;
    Worker worker_;
};

} // namespace fuselens::ui
