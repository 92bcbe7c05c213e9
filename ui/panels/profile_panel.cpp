#include "ui/panels/profile_panel.h"

#include "ui/canvas/text.h"
#include "ui/dialogs/run_dialog.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QItemSelectionModel>
#include <QLabel>
#include <QModelIndex>
#include <QPushButton>
#include <QTreeView>
#include <QVBoxLayout>

namespace fuselens::ui {

Heat heatOf(const Profile& profile) {
    const auto pairOf = [](const Profile::NodeTime& time) { return std::pair(time.node, time.seconds); };
    return Heat::ofShares({std::from_range, profile.nodes | std::views::transform(pairOf)});
}

ProfilePanel::ProfilePanel(Document& document, GraphView& graph)
    : document_(document), graph_(graph), summary_(new QLabel), grouping_(new QComboBox), view_(new QTreeView) {
    summary_->setObjectName("latency");
    summary_->setTextFormat(Qt::PlainText);
    summary_->setWordWrap(true);
    grouping_->setAccessibleName("Grouping");
    grouping_->addItems({"By node", "By operator", "By module"});
    view_->setAccessibleName("Times");
    view_->setModel(&table_);
    view_->setRootIsDecorated(false);
    view_->setUniformRowHeights(true);
    view_->setTextElideMode(Qt::ElideLeft);
    view_->setSortingEnabled(true);
    view_->sortByColumn(TimeTable::Time, Qt::DescendingOrder);
    view_->header()->setStretchLastSection(false);
    view_->header()->resizeSection(TimeTable::Detail, fontMetrics().horizontalAdvance("SkipLayerNormalization "));
    view_->header()->setSectionResizeMode(TimeTable::Name, QHeaderView::Stretch);
    auto* close = new QPushButton("Close");

    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 4, 8, 0);
    top->addWidget(summary_, 1);
    top->addWidget(grouping_, 0, Qt::AlignBottom);
    top->addWidget(close, 0, Qt::AlignBottom);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(top);
    column->addWidget(view_, 1);
    hide();

    connect(close, &QPushButton::clicked, this, [this] { setProfile(nullptr); });
    connect(&graph, &GraphView::heatTakenFrom, this, [this](const QObject* owner) {
        if (owner == this)
            setProfile(nullptr);
    });
    connect(grouping_, &QComboBox::currentIndexChanged, this, &ProfilePanel::regroup);
    connect(view_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (!index.isValid())
            return;
        const std::vector<NodeId>& nodes = table_.rowAt(index).nodes;
        document_.goTo(nodes.size() == 1 ? SelectedItems{.node = nodes.front()}
                                         : SelectedItems{.group = {std::from_range, nodes}});
    });
    connect(&document.history(), &History::modifiedChanged, this, [this] {
        if (edition_ != document_.history().edition())
            setProfile(nullptr);
    });
}

void ProfilePanel::ask() {
    const auto measure = [this, model = document_.model(), edition = document_.history().edition(),
                          hasChanged = document_.history().canUndo()](
                             const Model& reference, const ComparisonOptions& options) -> Worker::Finish {
        const bool compares = hasChanged || &reference.source() != &model.source();
        const auto profile = std::make_shared<Profile>(
            Profile::of(compares ? std::vector{reference, model} : std::vector{model}, options.run));
        using Names = std::vector<std::string>;
        return [=, this, summary = profile->summary(compares ? Names{"Before", "Now"} : Names{"Latency"})] {
            edition_ = edition;
            summary_->setText(qt(summary).trimmed());
            setProfile(profile);
        };
    };
    (new RunDialog(document_, "Profile", "automatic", measure, this))->open();
}

void ProfilePanel::setProfile(std::shared_ptr<const Profile> profile) {
    setVisible(profile != nullptr);
    profile_ = std::move(profile);
    graph_.setHeat(this, profile_ ? std::make_shared<Heat>(heatOf(*profile_)) : nullptr);
    regroup();
}

void ProfilePanel::regroup() {
    worker_.cancel();
    table_.setRows({}, 0);
    if (profile_)
        worker_.start(
            [this, profile = profile_, model = document_.model(),
             grouping = static_cast<TimeTable::Grouping>(grouping_->currentIndex())](const Progress& /*progress*/) {
                return [this, rows = TimeTable::rowsOf(model, *profile, grouping), total = profile->total()] {
                    table_.setRows(rows, total);
                    table_.sort(view_->header()->sortIndicatorSection(), view_->header()->sortIndicatorOrder());
                };
            });
}

} // namespace fuselens::ui
