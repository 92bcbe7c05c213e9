#include "ui/panels/run_panel.h"

#include "ui/dialogs/run_dialog.h"
#include "ui/panels/results_view.h"
#include "ui/panels/times_view.h"

#include <QButtonGroup>
#include <QPushButton>

namespace fuselens::ui {

RunPanel::RunPanel(Document& document, GraphView& graph)
    : Panel(document, graph), values_(new ValuesView(document, graph)),
      views_{new ResultsView(document, graph), new TimesView(document, graph), values_},
      choice_(new QButtonGroup(this)) {
    auto* buttons = new QVBoxLayout;
    buttons->setContentsMargins(6, 6, 6, 6);
    buttons->setSpacing(2);
    for (const char* title : {"Results", "Times", "Values"}) {
        auto* button = new QPushButton(title);
        button->setObjectName("view");
        button->setCheckable(true);
        button->setFocusPolicy(Qt::TabFocus);
        choice_->addButton(button, buttons->count());
        buttons->addWidget(button);
    }
    auto* again = new QPushButton("Inputs…");
    again->setToolTip("Run again, on other inputs or sizes");
    again->setFocusPolicy(Qt::TabFocus);
    buttons->addStretch();
    buttons->addWidget(again);
    note_->setObjectName("runNote");
    note_->setAlignment(Qt::AlignCenter);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(0);
    row->addLayout(buttons);
    row->addWidget(note_, 1);
    for (RunView* view : views_)
        row->addWidget(view, 1);

    connect(choice_, &QButtonGroup::idClicked, this, &RunPanel::showView);
    connect(again, &QPushButton::clicked, this, [this] { ask(static_cast<View>(choice_->checkedId())); });
    // The note is only in view by then if the job has failed or was cancelled.
    connect(&document.jobs(), &Jobs::busyChanged, this, [this] {
        if (run_ && !document_.jobs().isRunning())
            note_->setText("The run has not finished. Click " + choice_->checkedButton()->text() + " to try again.");
    });
}

void RunPanel::ask(std::optional<View> view, const QStringList& files) {
    const auto begin = [this, view](const Run& run) {
        run_ = std::make_shared<Run>(run);
        const bool hasVerdict = run.comparesTwoModels() || !run.budgets.empty();
        showView(static_cast<int>(view.value_or(hasVerdict ? View::Results : View::Times)));
        open();
    };
    auto* dialog = new RunDialog(document_, "Run", begin, window());
    // An earlier verdict must not pass for that of a run that fails.
    connect(dialog, &QDialog::accepted, this, &RunPanel::dismiss);
    dialog->addLimitRows();
    if (!files.empty())
        dialog->setFiles(files);
    dialog->open();
}

void RunPanel::dismiss() {
    Panel::dismiss();
    for (RunView* view : views_)
        view->dismiss();
    document_.navigation().showShapes({});
    isMeasured_ = {};
    run_ = nullptr;
}

void RunPanel::showView(int index) {
    choice_->button(index)->setChecked(true);
    for (RunView* view : views_)
        view->setVisible(view == views_.at(index) && isMeasured_.at(index));
    note_->setVisible(!isMeasured_.at(index));
    if (isMeasured_.at(index))
        return;
    note_->setText("Running…");
    document_.jobs().whenIdle([this, index, run = run_] {
        // The user may have gone on while another job was running.
        if (run != run_ || choice_->checkedId() != index || isMeasured_.at(index))
            return;
        note_->setText("Running…");
        run->start(document_, [=, this](const Progress& progress) {
            return [=, this, fill = views_.at(index)->measure(*run, progress)] {
                if (run != run_)
                    return;
                isMeasured_.at(index) = true;
                if (choice_->checkedId() == index)
                    showView(index);
                fill();
            };
        });
    });
}

} // namespace fuselens::ui
