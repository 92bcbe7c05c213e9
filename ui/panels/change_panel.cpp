#include "ui/panels/change_panel.h"

#include "core/survey/explanations.h"
#include "ui/document/preview.h"
#include "ui/panels/check_style.h"

#include <QGridLayout>
#include <QHBoxLayout>
#include <QInputDialog>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace fuselens::ui {
namespace {

QLabel* paragraph(const char* name) {
    auto* label = new QLabel;
    label->setObjectName(name);
    label->setTextFormat(Qt::RichText);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1); // a long name must not widen the panel
    return label;
}

QString coloured(const QColor& colour, const QString& html) {
    return QString("<span style='color:%1'>%2</span>").arg(theme::current().legible(colour).name(), html);
}

QString titleOf(const Snapshot& snapshot, const Finding& finding, std::size_t chosen) {
    const FindingTree::Row row = snapshot.tree.rowOf(finding);
    constexpr std::array kinds{"match", "blocked match", "near miss", "left alone"};
    const QString place = QString("%1 %2 of %3")
                              .arg(kinds.at(static_cast<std::size_t>(finding.kind)))
                              .arg(row.placeInParent + 1)
                              .arg(snapshot.tree.branch(row.parent).findings.size());
    return coloured(theme::colourOf(*finding.key.fusion), "<b>" + escaped(finding.key.fusion->name) + "</b>") + " · " +
           place + (chosen > 1 ? QString(" · %1 chosen").arg(chosen) : "");
}

QString sentence(const std::string& text) {
    const QString body = qt(text);
    return (body.left(1).toUpper() + body.mid(1)).toHtmlEscaped() + ".";
}

QString nodeText(const Node& node) {
    const auto assignment = [](const Attribute& attribute) { return attribute.name + " = " + attribute.text(); };
    return coloured(theme::added, "<b>+ " + escaped(node.fullOp()) + "</b>") + " &nbsp;" +
           escaped(joined(node.attributes, ", ", assignment));
}

} // namespace

ChangePanel::ChangePanel(Document& document)
    : document_(document), title_(paragraph("title")), explanation_(paragraph("explanation")), sides_(new QWidget),
      beforeCaption_(paragraph("beforeCaption")), afterCaption_(paragraph("afterCaption")), before_(new Canvas),
      after_(new Canvas), details_(paragraph("details")), check_(paragraph("proof")), remedies_(new QWidget),
      never_(new QPushButton("Never here")), apply_(new QPushButton) {
    before_->setAccessibleName("Before");
    after_->setAccessibleName("After");
    apply_->setObjectName("primary");
    auto* grid = new QGridLayout(sides_);
    grid->setContentsMargins({});
    grid->addWidget(beforeCaption_, 0, 0);
    grid->addWidget(afterCaption_, 0, 1);
    grid->addWidget(before_, 1, 0);
    grid->addWidget(after_, 1, 1);
    grid->setRowStretch(1, 1);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 1);
    (new QVBoxLayout(remedies_))->setContentsMargins({});
    auto* column = new QVBoxLayout(this);
    for (QWidget* part : std::initializer_list<QWidget*>{title_, explanation_, sides_, details_, check_, remedies_})
        column->addWidget(part, part == sides_ ? 1000 : 0);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(never_);
    buttons->addWidget(apply_, 1);
    column->addLayout(buttons);
    column->addStretch(1);
    never_->setToolTip("Leave this match alone, also in Apply all");

    connect(apply_, &QPushButton::clicked, this, [this] { document_.apply(document_.selection().applicable()); });
    connect(never_, &QPushButton::clicked, this, [this] { document_.toggleException(*document_.selection().match()); });
    connect(&document.selection(), &Selection::changed, this, &ChangePanel::refresh);
    connect(&document.checks(), &MatchChecks::changed, this, &ChangePanel::showCheck);
    connect(&worker_, &Worker::failed, &document, &Document::failed);
    connect(&document, &Document::busyChanged, this, [this] {
        for (QWidget* control : std::initializer_list<QWidget*>{apply_, never_, remedies_})
            control->setDisabled(document_.isBusy());
    });
}

void ChangePanel::refresh() {
    const Finding* chosen = finding();
    const NodeId node = document_.selection().items().node;
    const Origin* origin = node ? document_.model()[node].origin.get() : nullptr;
    if (chosen) {
        title_->setText(titleOf(*document_.snapshot(), *chosen, document_.selection().items().findings.size()));
        explanation_->setText(chosen->reason.empty() ? escaped(chosen->key.fusion->formula) : sentence(chosen->reason));
    } else if (origin) {
        title_->setText("<b>" + escaped(origin->fusion) + "</b> · applied");
        explanation_->setText("This is what the node replaced.");
    } else {
        title_->setText("<b>Before and after</b>");
        explanation_->setText("Choose a match, on the graph or in the list, to see what it would change.");
    }
    const std::size_t applicable = document_.selection().applicable().size();
    apply_->setText(applicable > 1 ? QString("Apply %1 matches").arg(applicable) : "Apply");
    apply_->setVisible(applicable > 0);
    never_->setVisible(chosen && document_.selection().match() && chosen->kind != Finding::Kind::Excepted);
    showCheck();

    showRemedies(chosen ? chosen->remedies : std::vector<Remedy>());
    if (chosen ? chosen->match != nullptr : origin != nullptr) {
        startPreview(node);
        return;
    }
    worker_.cancel();
    sides_->hide();
    details_->hide();
    if (chosen)
        findRemedies(*chosen);
}

void ChangePanel::findRemedies(const Finding& miss) {
    worker_.start([this, miss, revision = document_.snapshot()->revision](const Progress& /*progress*/) {
        std::array findings{miss};
        addRemedies(revision, findings);
        return [this, remedies = findings.front().remedies] { showRemedies(remedies); };
    });
}

void ChangePanel::startPreview(NodeId fused) {
    worker_.start([this, fused, snapshot = document_.snapshot(), chosen = finding(),
                   keys = document_.selection().applicable()](const Progress& /*progress*/) {
        const Model& model = snapshot->revision.model;
        const auto preview =
            std::make_shared<Preview>(chosen ? Preview::of(model, *chosen->match) : Preview::of(model, fused));
        return [this, preview, loss = lossText(snapshot->survey, keys)] { showPreview(preview, qt(loss)); };
    });
}

void ChangePanel::showPreview(const std::shared_ptr<const Preview>& preview, const QString& loss) {
    beforeCaption_->setText("Before: " + coloured(theme::removed, QString("%1 removed").arg(preview->removed)));
    afterCaption_->setText("After: " + coloured(theme::added, QString("%1 added").arg(preview->added.size())));
    QStringList lines;
    for (const Node& node : preview->added)
        if (preview->added.size() < 4 || !node.attributes.empty())
            lines.append(nodeText(node));
    for (const QString& warning : {loss, finding() ? qt(finding()->key.fusion->caveat()) : QString()})
        if (!warning.isEmpty())
            lines.append(coloured(theme::doubt, warning.toHtmlEscaped()));
    details_->setText(lines.join("<br>"));
    details_->setVisible(!lines.empty());
    sides_->show();
    for (const auto& [canvas, sheet] : {std::pair{before_, &preview->before}, {after_, &preview->after}}) {
        canvas->setSheet(preview, *sheet);
        canvas->fit();
    }
}

void ChangePanel::showCheck() {
    const Finding* chosen = finding();
    check_->setVisible(chosen && chosen->match);
    if (const CheckStyle style(chosen ? document_.checks().of(*chosen) : nullptr); chosen)
        check_->setText(QString("<span style='color:%1'>%2 %3</span>")
                            .arg(style.colour.name(), style.mark, style.text.toHtmlEscaped()));
}

void ChangePanel::showRemedies(const std::vector<Remedy>& remedies) {
    // A button may be in the middle of its own click.
    for (QPushButton* old : remedies_->findChildren<QPushButton*>()) {
        old->hide();
        old->deleteLater();
    }

    remedies_->setVisible(!remedies.empty());
    for (const Remedy& offer : remedies) {
        auto* button = new QPushButton(literal(offer.text()));
        button->setToolTip(tooltip("On the command line: " + qt(offer.flag())));
        connect(button, &QPushButton::clicked, this, [this, step = offer.step] { remedy(step); });
        remedies_->layout()->addWidget(button);
    }
}

void ChangePanel::remedy(const Step& step) {
    const auto* dimension = std::get_if<steps::FixDimension>(&step);
    if (!dimension) {
        document_.perform(step);
        return;
    }
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Fix a dimension");
    dialog->setLabelText(tooltip("The export will take only this size for " + plain(dimension->name) + ":"));
    dialog->setIntRange(1, INT_MAX);
    connect(dialog, &QInputDialog::intValueSelected, this,
            [this, name = dimension->name](int size) { document_.perform(steps::FixDimension{name, size}); });
    dialog->open();
}

} // namespace fuselens::ui
