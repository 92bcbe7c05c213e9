#include "ui/panels/shrink_panel.h"

#include "core/picture/outline/modules.h"
#include "core/shrink/shrinker.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/shrink_dialog.h"
#include "ui/panels/layer_heat.h"
#include "ui/panels/worst_samples.h"

#include <QHBoxLayout>

#include <algorithm>
#include <utility>

namespace fuselens::ui {
namespace {

/// A row of the list of layers. It sorts by the numbers behind its texts.
class LayerRow : public QTreeWidgetItem {
public:
    enum Column { Name, FormName, Bytes, Share, Reason };

    LayerRow(NodeId node, const QStringList& texts, double bytes, double share)
        : QTreeWidgetItem(texts), node(node), bytes_(bytes), share_(share) {
        for (const Column column : {Name, Reason})
            setToolTip(column, "<qt>" + text(column).toHtmlEscaped());
        for (const Column column : {Bytes, Share})
            setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }

    bool operator<(const QTreeWidgetItem& item) const override {
        const auto& other = dynamic_cast<const LayerRow&>(item);
        if (treeWidget()->sortColumn() == Bytes)
            return bytes_ < other.bytes_;
        return treeWidget()->sortColumn() == Share ? share_ < other.share_ : QTreeWidgetItem::operator<(item);
    }

    const NodeId node;

private:
    double bytes_;
    double share_;
};

/// The end of the node's module path, such as "layer.3.attention.self.key", or else its own name.
QString nameOfLayer(const Model& model, NodeId id) {
    const std::vector<std::string> path = modulePathOf(model, id);
    return qt(path.empty() ? model.label(id) : joined(path | std::views::drop(std::max(path.size(), 4UZ) - 4), "."));
}

} // namespace

ShrinkPanel::ShrinkPanel(Document& document, GraphView& graph) : Panel(document, graph) {
    apply_->setObjectName("primary");
    form_->setAccessibleName("Form of the layer");
    form_->setToolTip("Pins the selected layer to a form. The others are chosen anew.");
    layers_->setAccessibleName("Layers");
    layers_->setHeaderLabels({"Layer", "Form", "Size", "Error", "Why not lower"});
    reason_->setAccessibleName("Why not lower");
    reason_->setTextFormat(Qt::PlainText);
    reason_->setWordWrap(true);
    layers_->setRootIsDecorated(false);
    layers_->setUniformRowHeights(true);
    layers_->setTextElideMode(Qt::ElideMiddle);
    layers_->setSortingEnabled(true);
    layers_->sortByColumn(LayerRow::Share, Qt::DescendingOrder);
    for (const auto [column, width] : std::views::enumerate(std::array{180, 104, 78, 58}))
        layers_->setColumnWidth(static_cast<int>(column), width);
    auto* buttons = new QVBoxLayout;
    buttons->setContentsMargins(0, 6, 8, 6);
    for (QWidget* widget : std::initializer_list<QWidget*>{apply_, preview_, form_})
        buttons->addWidget(widget);
    buttons->addStretch();
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(report_, 2);
    auto* list = new QVBoxLayout;
    list->addWidget(layers_);
    list->addWidget(reason_);
    row->addLayout(list, 3);
    row->addLayout(buttons);

    connect(apply_, &QPushButton::clicked, this, [this] {
        isApplying_ = true;
        document_.editor().edit(*found_.edit);
    });
    connect(preview_, &QPushButton::clicked, this,
            [this] { new EditDialog(document_, formFor(*found_.edit), window()); });
    connect(form_, &QComboBox::activated, this, &ShrinkPanel::pin);
    connect(layers_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (const auto* own = dynamic_cast<const LayerRow*>(item))
            document_.navigation().goTo({.node = nodeNow(own->node)});
    });
    connect(layers_, &QTreeWidget::itemSelectionChanged, this, &ShrinkPanel::showReason);
    connect(&document_.selection(), &Selection::changed, this, &ShrinkPanel::followSelection);
}

void ShrinkPanel::dismiss() {
    Panel::dismiss();
    const QSignalBlocker quiet(layers_);
    layers_->clear();
    search_.reset();
    found_ = {};
}

void ShrinkPanel::onModelChanged() {
    // The report and the colours stay if the change is the panel's own Apply.
    if (!std::exchange(isApplying_, false) || !search_) {
        dismiss();
        return;
    }
    search_->shrinker.reset();
    for (QWidget* widget : std::initializer_list<QWidget*>{apply_, preview_, form_})
        widget->setEnabled(false);
    colourLayers();
}

void ShrinkPanel::ask() {
    const auto start = [this](const Run& run, ShrinkOptions options) {
        options.run = run.options.run;
        search({run, std::make_shared<Shrinker>(run.session.model(), run.session.revision().targetEntry(), options)});
    };
    askHowToShrink(document_, start, window());
}

void ShrinkPanel::search(const Search& wanted) {
    wanted.run.start(document_, [this, wanted](const Progress& progress) -> Worker::Finish {
        const Shrinking found = wanted.shrinker->find(wanted.pins, progress);
        return [=, this, samples = found.quality ? worstSamplesHtml(*found.quality) : QString()] {
            search_ = wanted;
            found_ = found;
            present(samples);
        };
    });
}

void ShrinkPanel::present(const QString& worstSamples) {
    QStringList lines = qt(found_.summary() + search_->run.options.run.origins->summary()).trimmed().split('\n');
    if (found_.edit)
        lines.prepend(
            qt(byteSize(found_.fileBytes) + (found_.cosine() ? ", cosine " + cosineText(*found_.cosine()) : "")));
    Page page(search_->run.session.model(), lines.front().toStdString());
    for (const QString& line : lines.mid(1))
        page.wideRow("<span style='white-space: pre-wrap'>" + line.toHtmlEscaped() + "</span>");
    report_->showPage(page.html() + worstSamples);
    isApplying_ = false;
    apply_->setEnabled(found_.edit.has_value());
    preview_->setEnabled(found_.edit.has_value());
    fillList();
    followSelection();
    colourLayers();
    open();
}

void ShrinkPanel::fillList() {
    const Model& model = search_->run.session.model();
    QList<QTreeWidgetItem*> rows;
    for (const Shrinking::Part& part : found_.parts)
        rows.append(new LayerRow(part.nodes.front(),
                                 {nameOfLayer(model, part.nodes.front()), qt(part.form), qt(byteSize(part.bytes)),
                                  part.share ? qt(percentText(*part.share)) : "", qt(part.reason)},
                                 static_cast<double>(part.bytes), part.share.value_or(0)));
    for (const auto& [node, reason] : found_.fixed)
        rows.append(new LayerRow(node, {nameOfLayer(model, node), "kept", "", "", qt(reason)}, 0, -1));
    const QSignalBlocker quiet(layers_);
    layers_->clear();
    layers_->addTopLevelItems(rows);
    showReason();
}

const Shrinking::Part* ShrinkPanel::selectedPart() const {
    const NodeId selected = document_.selection().items().node;
    const auto part = std::ranges::find_if(found_.parts, [&](const Shrinking::Part& one) {
        return std::ranges::any_of(one.nodes, [&](NodeId id) { return nodeNow(id) == selected; });
    });
    return selected && part != found_.parts.end() ? &*part : nullptr;
}

void ShrinkPanel::followSelection() {
    const Shrinking::Part* part = selectedPart();
    form_->clear();
    form_->setEnabled(part && search_->shrinker);
    form_->addItem(part ? "Form: any" : "Form: select a layer");
    if (!part)
        return;
    for (const std::string& name : part->offered)
        form_->addItem(qt(name));
    if (search_->pins.contains(part->nodes.front()))
        form_->setCurrentText(qt(search_->pins.at(part->nodes.front())));
    const QSignalBlocker quiet(layers_);
    for (int index = 0; index < layers_->topLevelItemCount(); ++index)
        if (auto* row = dynamic_cast<LayerRow*>(layers_->topLevelItem(index)); row->node == part->nodes.front())
            layers_->setCurrentItem(row);
    showReason();
}

/// The column is too narrow for a whole reason in a small window.
void ShrinkPanel::showReason() {
    const QString reason = layers_->currentItem() ? layers_->currentItem()->text(LayerRow::Reason) : "";
    reason_->setText("Why not lower: " + reason);
    reason_->setVisible(!reason.isEmpty());
}

void ShrinkPanel::pin(int index) {
    Search wanted = *search_;
    const NodeId node = selectedPart()->nodes.front();
    wanted.pins.erase(node);
    if (index > 0)
        wanted.pins[node] = form_->itemText(index).toStdString();
    if (wanted.pins != search_->pins)
        search(wanted);
}

NodeId ShrinkPanel::nodeNow(NodeId searched) const {
    return counterpartOf(searched, search_->run.session.model(), document_.session().model());
}

void ShrinkPanel::colourLayers() {
    setHeat(heatOfLayers(found_, search_->run.session.model(), document_.session().model()));
}

} // namespace fuselens::ui
