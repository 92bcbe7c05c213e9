#include "ui/panels/shrink_panel.h"

#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/run_dialog.h"
#include "ui/panels/worst_samples.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QHBoxLayout>

#include <utility>

namespace fuselens::ui {

ShrinkPanel::ShrinkPanel(Document& document, GraphView& graph) : Panel(document, graph) {
    apply_->setObjectName("primary");
    auto* buttons = new QVBoxLayout;
    buttons->setContentsMargins(0, 6, 8, 6);
    for (QPushButton* button : {apply_, preview_})
        buttons->addWidget(button);
    buttons->addStretch();
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(report_, 1);
    row->addWidget(samples_, 1);
    row->addLayout(buttons);

    connect(apply_, &QPushButton::clicked, this, [this] {
        isApplying_ = true;
        document_.editor().edit(*edit_);
    });
    connect(preview_, &QPushButton::clicked, this, [this] { new EditDialog(document_, formFor(*edit_), window()); });
    connect(report_, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) { document_.navigation().goTo({.node = {link.path().toUInt()}}); });
}

void ShrinkPanel::onModelChanged() {
    apply_->setEnabled(false);
    preview_->setEnabled(false);
    // The report and the colours stay if the change is the panel's own Apply.
    if (!std::exchange(isApplying_, false))
        dismiss();
}

void ShrinkPanel::ask() {
    auto* precision = new QComboBox;
    for (const Precision* one : Precision::all())
        precision->addItem(qt(one->traits.name));
    auto* budget = new QDoubleSpinBox;
    budget->setDecimals(7);
    budget->setRange(0, 1);
    budget->setSingleStep(0.001);
    budget->setValue(ShrinkOptions::usualMinCosine);
    budget->setToolTip("What every output must keep, on every set of inputs");
    const std::vector<NodeId> picked = document_.selection().nodes();
    auto* scope = new QComboBox;
    if (!picked.empty())
        scope->addItem(qt(formatted("The {} picked", counted(picked.size(), "node"))));
    scope->addItem("The whole model");

    const auto chosen = std::make_shared<ShrinkOptions>();
    const auto search = [this, chosen](const Run& run) {
        run.start(document_, [this, run, wanted = *chosen](const Progress& progress) -> Worker::Finish {
            ShrinkOptions options = wanted;
            options.run = run.optionsWith(progress).run;
            const Model& model = run.session.model();
            const Shrinking found = Shrinking::find(model, run.session.revision().targetEntry(), options);
            return [=, this, samples = found.quality ? worstSamplesHtml(*found.quality) : QString()] {
                present(found, model, options.run.origins->summary(), samples);
            };
        });
    };
    const auto note = [=] {
        *chosen = {precision->currentText().toStdString(), budget->value(),
                   scope->currentIndex() == 0 ? picked : std::vector<NodeId>()};
    };
    note();
    connect(precision, &QComboBox::currentIndexChanged, this, note);
    connect(scope, &QComboBox::currentIndexChanged, this, note);
    connect(budget, &QDoubleSpinBox::valueChanged, this, note);
    auto* dialog = new RunDialog(document_, "Shrink", search, window());
    dialog->setWindowTitle("Shrink within a budget");
    dialog->replaceReferenceRow({{"To", precision}, {"Lowest cosine", budget}, {"Of", scope}});
    dialog->open();
}

void ShrinkPanel::present(const Shrinking& found, const Model& model, const std::string& inputs,
                          const QString& worstSamples) {
    samples_->showPage(worstSamples);
    samples_->setVisible(!worstSamples.isEmpty());
    const QStringList lines = qt(found.summary(model) + inputs).trimmed().split('\n');
    Page page(model, lines.front().toStdString());
    for (const QString& line : lines.mid(1))
        page.wideRow("<span style='white-space: pre-wrap'>" + line.toHtmlEscaped() + "</span>");
    page.section("Kept in float32");
    // A kept node's heat is its share of the error. A lowered node gets 0, and one kept for another reason gets 2.
    Heat heat{.label =
                  [name = qt(found.precision->traits.name)](double share) {
                      if (share > 1.5)
                          return QString("kept");
                      const int decimals = share < 0.1 ? 1 : 0;
                      return share == 0 ? name : QString("kept: %1%").arg(100 * share, 0, 'f', decimals);
                  },
              .strength = [](double share) { return share == 0 ? 0 : 0.5 + share; }};
    for (const NodeId id : found.lowered)
        heat.nodes.emplace_back(id, 0);
    for (const Shrinking::Kept& kept : found.kept) {
        page.wideRow(page.link(kept.node) + ": " + Page::text(kept.reason));
        heat.nodes.emplace_back(kept.node, std::max(kept.share.value_or(2), 1e-12));
    }
    report_->showPage(page.html());
    edit_ = found.edit;
    isApplying_ = false;
    apply_->setEnabled(edit_.has_value());
    preview_->setEnabled(edit_.has_value());
    setHeat(std::move(heat));
    open();
}

} // namespace fuselens::ui
