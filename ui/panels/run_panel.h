// Shows one run of the whole model in three views. Each view is measured when the user first looks at it, on the same
// inputs and sizes.
#pragma once

#include "ui/panels/values_view.h"

class QButtonGroup;

namespace fuselens::ui {

class RunPanel : public Panel {
    Q_OBJECT

public:
    enum class View { Results, Times, Values };

    RunPanel(Document& document, GraphView& graph);

    /// Asks for sizes and inputs, of which `files` are the first choice, and then runs the model. Without a `view` it
    /// shows the results, or the times if there is no other model to compare with.
    void ask(std::optional<View> view = {}, const QStringList& files = {});
    const ValuesView& values() const { return *values_; }
    void dismiss() override;

private:
    void showView(int index);

    ValuesView* values_;
    std::array<RunView*, 3> views_;
    std::array<bool, 3> isMeasured_{};
    QButtonGroup* choice_;
    /// Stands in place of a view that has no result.
    QLabel* note_ = new QLabel;
    std::shared_ptr<const Run> run_;
};

} // namespace fuselens::ui
