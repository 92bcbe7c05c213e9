#include "ui/panels/profile_panel.h"

#include "ui/canvas/text.h"
#include "ui/dialogs/run_dialog.h"

#include <QBoxLayout>
#include <QPushButton>

namespace fuselens::ui {

ProfilePanel::ProfilePanel(Document& document, GraphView& graph) : Panel(document, graph) {
    summary_->setObjectName("latency");
    summary_->setTextFormat(Qt::PlainText);
    summary_->setWordWrap(true);
    grouping_->setAccessibleName("Grouping");
    grouping_->addItems({"By node", "By operator", "By module"});
    QTreeView* view = table_.newView("Times", TimeTable::Name, [&document](const TimeRow& row) {
        document.navigation().goTo(row.nodes.size() == 1 ? SelectedItems{.node = row.nodes.front()}
                                                         : SelectedItems{.group = {std::from_range, row.nodes}});
    });
    view->sortByColumn(TimeTable::Time, Qt::DescendingOrder);
    view->header()->resizeSection(TimeTable::Detail, fontMetrics().horizontalAdvance("SkipLayerNormalization "));

    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 4, 8, 0);
    top->addWidget(summary_, 1);
    top->addWidget(grouping_, 0, Qt::AlignBottom);
    top->addWidget(closeButton(), 0, Qt::AlignBottom);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(top);
    column->addWidget(view, 1);
    hide();

    connect(grouping_, &QComboBox::currentIndexChanged, this, &ProfilePanel::regroup);
}

void ProfilePanel::ask() {
    const auto measure = [this, model = document_.model(), hasChanged = document_.history().canUndo()](
                             const Model& reference, const ComparisonOptions& options) -> Worker::Finish {
        const bool compares = hasChanged || &reference.source() != &model.source();
        const auto profile = std::make_shared<Profile>(
            Profile::of(compares ? std::vector{reference, model} : std::vector{model}, options.run));
        using Names = std::vector<std::string>;
        return [=, this, summary = profile->summary(compares ? Names{"Before", "Now"} : Names{"Latency"})] {
            summary_->setText(qt(summary).trimmed());
            profile_ = profile;
            const auto pairOf = [](const Profile::NodeTime& time) { return std::pair(time.node, time.seconds); };
            setHeat(Heat::ofShares({std::from_range, profile->nodes | std::views::transform(pairOf)}));
            show();
            regroup();
        };
    };
    (new RunDialog(document_, "Profile", "automatic", measure, this))->open();
}

void ProfilePanel::regroup() {
    table_.setRows({});
    const auto grouping = static_cast<TimeTable::Grouping>(grouping_->currentIndex());
    worker_.start([this, grouping, profile = profile_, model = document_.model()](const Progress& /*progress*/) {
        return [this, rows = TimeTable::rowsOf(model, *profile, grouping)] { table_.setRows(rows); };
    });
}

} // namespace fuselens::ui
