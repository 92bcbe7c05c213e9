// Runs the optimizer, and plots its candidates as they arrive. The one that the user looks at is described, and shown
// on the graph. Apply puts its steps into the history.
#pragma once

#include "ui/document/run.h"
#include "ui/panels/page_view.h"
#include "ui/panels/panel.h"
#include "ui/panels/trade_off_view.h"

#include <QPushButton>
#include <QTimer>

namespace fuselens::ui {

class OptimizePanel : public Panel {
    Q_OBJECT

public:
    OptimizePanel(Document& document, GraphView& graph);

    /// Asks for the aim, the budgets and the inputs, then searches.
    void ask();
    void dismiss() override;
    /// Null until the first answer has come.
    const std::shared_ptr<const Optimization>& optimization() const { return found_; }

protected:
    /// `followHistory` looks at settings too, which leave the model as it is.
    void onModelChanged() override {}

private:
    /// Where the job leaves its latest result. It may outlive the panel, and a job that is stopped returns nothing.
    struct Mailbox {
        std::mutex mutex;
        std::shared_ptr<const Optimization> latest;
    };

    void search(const Run& run, Aim aim);
    void collect();
    void followJobs();
    void followHistory();
    void describe();
    void updateButtons();

    TradeOffView* plot_ = new TradeOffView;
    PageView* page_ = new PageView("Candidate");
    QPushButton* apply_ = new QPushButton("Apply");
    QPushButton* stop_ = new QPushButton("Stop");
    /// Null unless the search runs.
    std::shared_ptr<Mailbox> mailbox_;
    QTimer collecting_;
    std::shared_ptr<const Optimization> found_;
    /// The candidate that is being applied, and the one that has been.
    std::optional<std::size_t> applying_;
    std::optional<std::size_t> applied_;
};

} // namespace fuselens::ui
