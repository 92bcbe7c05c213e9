#pragma once

#include "ui/document/document.h"
#include "ui/panels/page_view.h"

#include <QUrl>

namespace fuselens::ui {

/// Describes the selected node or value, or else the model. Names are links.
class Properties : public PageView {
    Q_OBJECT

public:
    explicit Properties(Document& document);

    /// Shows what each fusion has to say about the selected node.
    void askWhyNotHere();
    /// Whether the page is about to be replaced.
    bool isBusy() const { return worker_.isBusy(); }

private:
    void refresh();
    void describeValue(bool statistics);
    void showCurrent(const QString& html);
    void follow(const QUrl& link);
    /// Gives the data of a constant, or runs the model as far as the value. It is for a job.
    std::function<TensorPtr(const Progress&)> fetcherOf(ValueId id) const;
    void saveTensor(ValueId id);
    void showElementsOf(ValueId id);

    Document& document_;
    /// False while the page is about to be replaced, and its links may lead nowhere.
    bool isCurrent_ = false;
    Worker worker_;
};

} // namespace fuselens::ui
