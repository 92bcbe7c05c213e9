// Compares the whole model with another, and shows the verdict, the measures and the worst samples.
#pragma once

#include "ui/panels/page_view.h"
#include "ui/panels/run_view.h"

namespace fuselens::ui {

class ResultsView : public RunView {
    Q_OBJECT

public:
    ResultsView(Document& document, GraphView& graph);

    Worker::Finish measure(const Run& run, const Progress& progress) override;

private:
    PageView* report_ = new PageView("Verification");
    PageView* samples_ = new PageView("Worst samples");
};

} // namespace fuselens::ui
