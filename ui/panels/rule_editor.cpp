#include "ui/panels/rule_editor.h"

#include "core/model/graph/source.h"
#include "ui/canvas/text.h"
#include "ui/canvas/theme.h"
#include "ui/dialogs/dialogs.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QFontDatabase>
#include <QTextBlock>

#include <utility>

namespace fuselens::ui {

RuleEditor::RuleEditor(Document& document, RuleFiles& files) : document_(document), files_(files) {
    arrange();
    hide();
    typing_.setInterval(200);
    typing_.setSingleShot(true);
    connect(text_, &QPlainTextEdit::textChanged, &typing_, qOverload<>(&QTimer::start));
    connect(&typing_, &QTimer::timeout, this, &RuleEditor::useAsDraft);
    connect(save_, &QPushButton::clicked, this, &RuleEditor::save);
    connect(keep_, &QPushButton::clicked, this, &RuleEditor::keep);
    connect(close_, &QPushButton::clicked, this, &RuleEditor::closeEditor);
    connect(&document, &Document::ruleRequested, this, &RuleEditor::showFusion);
    connect(&document, &Document::opened, this, &RuleEditor::closeEditor);
    // The connection is queued, so that the selection has already moved to the new snapshot.
    connect(&document, &Document::snapshotChanged, this, &RuleEditor::showMatches, Qt::QueuedConnection);
}

void RuleEditor::arrange() {
    text_->setAccessibleName("Rule");
    text_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    text_->setTabChangesFocus(true);
    text_->setFrameShape(QFrame::NoFrame);
    choices_->setAccessibleName("Choices");
    choices_->setWidgetResizable(true);
    choices_->setFrameShape(QFrame::NoFrame);
    choices_->setFixedWidth(300);
    status_->setMinimumWidth(1);
    keep_->setToolTip("Add it to the fusions of this window. A recipe carries it.");
    auto* top = new QHBoxLayout;
    top->addWidget(text_, 1);
    top->addWidget(choices_);
    auto* bottom = new QHBoxLayout;
    bottom->setContentsMargins(10, 0, 10, 4);
    bottom->addWidget(status_, 1);
    for (QPushButton* button : {save_, keep_, close_}) {
        button->setFocusPolicy(Qt::TabFocus);
        bottom->addWidget(button);
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(top, 1);
    column->addLayout(bottom);
}

void RuleEditor::makeFromSelection() {
    // Nodes that are collapsed into chips were selected unseen, so they are left out of the rule.
    std::vector<NodeId> nodes = document_.selection().nodes();
    const SnapshotPtr snapshot = document_.snapshot();
    std::erase_if(nodes, [&](NodeId id) {
        return snapshot->scene.outline().chips().hides(document_.model(), document_.model()[id].output(0));
    });
    document_.jobs().run([=, this](const Progress& /*progress*/) {
        return [this, selection = rules::Selection(snapshot->revision.model, nodes)] {
            begin(unusedSource("selection"), "");
            selection_ = selection;
            showChoices();
            regenerateText();
        };
    });
}

void RuleEditor::writeNew() {
    begin(unusedSource("editor"), "rule my-softplus\n  match Log(1 + Exp(x))\n  emit  Softplus(x)\n");
    text_->setFocus();
}

void RuleEditor::showFusion(const std::string& name) {
    const Registry& registry = *document_.snapshot()->revision.registry;
    const Fusion* fusion = registry.findFusion(name);
    if (fusion && (isHidden() || fusion->source.empty() || fusion->source != source_))
        begin(fusion->source, fusion->source.empty() ? fusion->text : registry.ruleTexts().at(fusion->source));
    else
        emit wanted();
}

std::string RuleEditor::unusedSource(std::string_view stem) const {
    for (int count = 1;; ++count)
        if (std::string source = formatted("{} {}", stem, count);
            !document_.session().registry().ruleTexts().contains(source))
            return source;
}

void RuleEditor::begin(const std::string& source, const std::string& text) {
    // A valid edit is kept, so that looking at another rule does not lose it.
    if (!isHidden() && keep_->isVisible() && keep_->isEnabled() && text_->document()->isModified())
        keep();
    selection_.reset();
    choices_->hide();
    source_ = source;
    document_.setDraft({});
    text_->setReadOnly(source.empty());
    text_->setPlainText(qt(text));
    save_->setVisible(!source.empty());
    keep_->setVisible(!source.empty());
    close_->setText(source.empty() ? "Close" : "Discard changes");
    showStatus(source.empty() ? "This fusion is built in." : "", false);
    show();
    emit wanted();
}

void RuleEditor::showChoices() {
    auto* page = new QWidget;
    auto* form = new QFormLayout(page);
    operator_ = new QLineEdit("custom.Fused");
    operator_->setAccessibleName("Operator");
    form->addRow("Operator", operator_);
    connect(operator_, &QLineEdit::textEdited, this, &RuleEditor::regenerateText);
    addAttributeChoices(*form);
    for (const auto [index, constant] : std::views::enumerate(selection_->constants)) {
        const Value& value = selection_->model()[constant.value];
        auto* role = new QComboBox;
        role->setAccessibleName(qt(constant.name));
        role->addItems({"stays fixed", "is an input", "is an attribute"});
        role->setCurrentIndex(static_cast<int>(constant.role));
        role->setEnabled(constant.isSmall);
        role->setToolTip(tooltip(plain(value.name) + (constant.isSmall ? "" : "\nIt is too large for anything else.")));
        form->addRow(qt(constant.name + " = " + printable(value.facts.tensor()->summary(), 20)), role);
        connect(role, &QComboBox::activated, this, [this, place = index](int chosen) {
            selection_->constants.at(place).role = static_cast<rules::Selection::Role>(chosen);
            regenerateText();
        });
    }
    choices_->setWidget(page);
    choices_->show();
    operator_->setFocus();
    operator_->selectAll();
}

void RuleEditor::addAttributeChoices(QFormLayout& form) {
    if (selection_->attributes.empty())
        return;
    auto* all = new QCheckBox("Any attributes");
    all->setToolTip("Match whatever values the attributes have, and pass those on to the new node");
    form.addRow(all);
    std::vector<QCheckBox*> boxes;
    for (const auto& attribute : selection_->attributes) {
        auto* box = boxes.emplace_back(new QCheckBox(literal("any " + attribute.name)));
        const std::string here = attribute.text.empty() ? "absent" : attribute.text;
        box->setToolTip(tooltip(qt(
            formatted("{} of {} is {} here", attribute.attribute, selection_->model().label(attribute.node), here))));
        form.addRow(box);
    }
    const auto takeChoices = [=, this] {
        for (const auto [attribute, box] : std::views::zip(selection_->attributes, boxes))
            attribute.isFree = box->isChecked();
        all->setChecked(std::ranges::all_of(boxes, &QCheckBox::isChecked));
        regenerateText();
    };
    for (const QCheckBox* box : boxes)
        connect(box, &QCheckBox::clicked, this, takeChoices);
    connect(all, &QCheckBox::clicked, this, [=](bool isChecked) {
        for (QCheckBox* box : boxes)
            box->setChecked(isChecked);
        takeChoices();
    });
}

void RuleEditor::regenerateText() {
    try {
        // The text is replaced through a cursor, so that undo brings back what was typed by hand.
        QTextCursor all(text_->document());
        all.select(QTextCursor::Document);
        all.insertText(qt(selection_->rule(operator_->text().trimmed().toStdString())));
        text_->moveCursor(QTextCursor::Start);
    } catch (const Error& error) {
        typing_.stop();
        showStatus(qt(error.what()), true);
    }
}

void RuleEditor::useAsDraft() {
    typing_.stop();
    if (source_.empty() || isHidden())
        return;
    try {
        document_.setDraft(steps::UseRules{source_, text_->toPlainText().toStdString()});
        awaitsMatches_ = true;
        showStatus("Matching…", false);
    } catch (const FaultyRules& fault) {
        showStatus("Line " + qt(fault.what()).sliced(qt(printable(source_, 1000)).size() + 1), true,
                   QPoint(fault.column, fault.line));
    }
}

void RuleEditor::showStatus(const QString& text, bool isMistake, std::optional<QPoint> place) {
    awaitsMatches_ &= !isMistake;
    status_->setText(text);
    status_->setStyleSheet(isMistake ? "color: " + theme::current().legible(theme::removed).name() : "");
    save_->setDisabled(isMistake);
    keep_->setDisabled(isMistake);
    QList<QTextEdit::ExtraSelection> marks;
    if (const QTextBlock line = text_->document()->findBlockByNumber(place ? place->y() - 1 : -1); line.isValid()) {
        QTextEdit::ExtraSelection& mark = marks.emplace_back(QTextCursor(line));
        mark.cursor.setPosition(line.position() + std::max(0, std::min(place->x() - 1, line.length() - 2)));
        mark.cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
        mark.cursor.movePosition(QTextCursor::EndOfWord, QTextCursor::KeepAnchor);
        mark.format.setBackground(theme::current().tint(theme::removed, 0.35F));
    }
    text_->setExtraSelections(marks);
}

void RuleEditor::showMatches() {
    if (isHidden() || source_.empty() || !keep_->isEnabled() || document_.isBusy())
        return;
    SelectedItems matches;
    std::size_t missed = 0;
    QString reason;
    for (const auto group : document_.snapshot()->survey.groups()) {
        if (group.front()->key.fusion->source != source_)
            continue;
        if (group.front()->kind == Finding::Kind::Applicable) {
            matches.findings.insert_range(group | std::views::transform(&Finding::key));
        } else {
            missed += group.size();
            reason = qt(group.front()->reason);
        }
    }
    showStatus(qt(counted(matches.findings.size(), "match", "matches")) +
                   (missed > 0 ? QString(", %1 missed: ").arg(missed) + reason : ""),
               false);
    if (std::exchange(awaitsMatches_, false))
        document_.navigation().goTo(matches);
}

void RuleEditor::keep() {
    useAsDraft();
    if (!keep_->isEnabled() || document_.jobs().isRunning())
        return;
    const steps::UseRules rules{source_, text_->toPlainText().toStdString()};
    closeEditor();
    if (const auto& kept = document_.session().registry().ruleTexts();
        !kept.contains(rules.source) || kept.at(rules.source) != rules.text)
        document_.editor().perform(rules);
}

void RuleEditor::save() {
    useAsDraft();
    if (!save_->isEnabled())
        return;
    const QString beside = QFileInfo(document_.model().source().path).dir().filePath("my.rule");
    askFileToSave(this, "Save the rules", source_.starts_with('/') ? qt(source_) : beside, ruleFilter,
                  [this](const std::filesystem::path& path) {
                      const std::string text = text_->toPlainText().toStdString();
                      document_.jobs().write(
                          path, [=](const Progress& /*progress*/) { writeRules(text, path); },
                          [=, this, source = source_] {
                              closeEditor();
                              // The rules now come from the file, so the copy under the editor's name is unloaded.
                              if (source != path.string() &&
                                  document_.session().registry().ruleTexts().contains(source))
                                  document_.editor().perform(steps::UseRules{source});
                              files_.load(path);
                          });
                  });
}

void RuleEditor::closeEditor() {
    typing_.stop();
    awaitsMatches_ = false;
    selection_.reset();
    document_.setDraft({});
    if (isAncestorOf(window()->focusWidget()))
        emit focusReleased();
    hide();
}

} // namespace fuselens::ui
