#include "ui/panels/times_view.h"

#include "core/picture/outline/modules.h"
#include "ui/canvas/text.h"

#include <QBoxLayout>
#include <QRegularExpression>

namespace fuselens::ui {

std::vector<TimeRow> TimeTable::rowsOf(const Model& model, const Profile& profile, Grouping grouping) {
    const Modules modules(model, grouping == Grouping::Modules ? Order(model).nodesOf(Model::mainGraph)
                                                               : std::vector<NodeId>());
    std::vector<TimeRow> rows;
    std::map<std::string, TimeRow> groups;
    for (const Profile::NodeTime& time : profile.nodes) {
        const NodeId node = time.node;
        std::vector<NodeId> together = time.fused;
        together.push_back(node);
        const auto addTo = [&](const std::string& name) {
            groups[name].seconds += time.seconds;
            groups[name].nodes.append_range(together);
        };
        if (grouping == Grouping::Nodes)
            rows.push_back({qt(model.label(node)), qt(time.what()), time.seconds, 0, together});
        else if (grouping == Grouping::Operators)
            addTo(time.kernel);
        for (int module = modules.of(node); module != 0; module = modules.all()[module].parent)
            if (modules.all()[module].repeats == 0)
                addTo(modules.all()[module].path);
    }
    // "/layers.*/layers.3" is "/layers.3" to the user.
    static const QRegularExpression family(R"(/[^/]*\*(?=/))");
    for (auto& [name, row] : groups) {
        row.name = plain(name).remove(family);
        rows.push_back(std::move(row));
    }
    for (TimeRow& row : rows)
        row.share = row.seconds / profile.total();
    return rows;
}

QString TimeTable::text(const TimeRow& row, int column) const {
    switch (column) {
    case Name:
        return row.name;
    case Detail:
        return row.op.isEmpty() ? qt(counted(row.nodes.size(), "node")) : row.op;
    case Time:
        return qt(durationText(row.seconds));
    default:
        return QString("%1%").arg(100 * row.share, 0, 'f', 1);
    }
}

bool TimeTable::isLess(const TimeRow& a, const TimeRow& b, int column) const {
    if (column == Detail)
        return std::pair(QStringView(a.op), a.nodes.size()) < std::pair(QStringView(b.op), b.nodes.size());
    return column == Name ? a.name < b.name : a.seconds < b.seconds;
}

TimesView::TimesView(Document& document, GraphView& graph) : RunView(document, graph) {
    grouping_->setAccessibleName("Grouping");
    grouping_->addItems({"By node", "By operator", "By module"});
    QTreeView* view = table_.newView("Times", TimeTable::Name, [&document](const TimeRow& row) {
        document.navigation().goTo(row.nodes.size() == 1 ? SelectedItems{.node = row.nodes.front()}
                                                         : SelectedItems{.group = {std::from_range, row.nodes}});
    });
    view->sortByColumn(TimeTable::Time, Qt::DescendingOrder);
    view->header()->resizeSection(TimeTable::Detail, fontMetrics().horizontalAdvance("FusedConv (10 nodes) "));
    for (const int column : {TimeTable::Time, TimeTable::Share})
        view->header()->resizeSection(column, fontMetrics().horizontalAdvance(" 0.123 ms "));

    summary_->setAlignment(Qt::AlignTop);
    summary_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    auto* left = new QVBoxLayout;
    left->setContentsMargins(4, 6, 0, 6);
    left->addWidget(summary_, 1);
    left->addWidget(grouping_, 0, Qt::AlignRight);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addLayout(left, 3);
    row->addWidget(view, 5);

    connect(grouping_, &QComboBox::currentIndexChanged, this, &TimesView::regroup);
}

Worker::Finish TimesView::measure(const Run& run, const Progress& progress) {
    const Model& model = run.session.model();
    const bool compares = run.comparesTwoModels();
    const auto profile = std::make_shared<Profile>(
        Profile::of(compares ? std::vector{run.reference, model} : std::vector{model}, run.optionsWith(progress).run));
    using Names = std::vector<std::string>;
    return [this, profile, shapes = profile->shapesIn(model, run.optionsWith(progress).run),
            summary = profile->summary(compares ? Names{"Before", "Now"} : Names{"Latency"}) +
                      "Runtime: " + run.options.run.runtime.choice->text()] {
        summary_->setText(qt(summary).trimmed());
        summary_->setToolTip(tooltip(summary_->text()));
        profile_ = profile;
        document_.navigation().showShapes(shapes);
        const auto pairOf = [](const Profile::NodeTime& time) { return std::pair(time.node, time.seconds); };
        setHeat(Heat::ofShares({std::from_range, profile->nodes | std::views::transform(pairOf)}, profile->total()));
        regroup();
    };
}

void TimesView::dismiss() {
    Panel::dismiss();
    table_.setRows({});
}

void TimesView::regroup() {
    table_.setRows({});
    const auto grouping = static_cast<TimeTable::Grouping>(grouping_->currentIndex());
    worker_.start([this, grouping, profile = profile_, model = document_.model()](const Progress& /*progress*/) {
        return [this, rows = TimeTable::rowsOf(model, *profile, grouping)] { table_.setRows(rows); };
    });
}

} // namespace fuselens::ui
