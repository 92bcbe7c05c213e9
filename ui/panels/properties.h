// Describes the selected node or value, or else the model. Names on the page are links.
#pragma once

#include "ui/panels/page_view.h"
#include "ui/panels/values_view.h"

namespace fuselens::ui {

class Properties : public Panel {
    Q_OBJECT

public:
    Properties(Document& document, GraphView& graph, const ValuesView& lastRun);

    /// Shows what each fusion has to say about the selected node.
    void askWhyNotHere();

protected:
    /// The panel stays, and follows the selection.
    void onModelChanged() override {}

private:
    void refresh();
    void describeValue(bool statistics);
    void showCurrent(const QString& html);
    void follow(const QUrl& link);
    void offerEdits();
    /// Returns a function for a job to call, which reads a constant's data or runs the model as far as the value.
    std::function<TensorPtr(const Progress&)> fetcherOf(ValueId id) const;
    void saveTensor(ValueId id);
    void showElementsOf(ValueId id);

    const ValuesView& lastRun_;
    PageView* page_ = new PageView("Properties", this);
    /// False while the page is about to be replaced, and its links may lead nowhere.
    bool isCurrent_ = false;
};

} // namespace fuselens::ui
