#include "ui/dialogs/edit_dialog.h"

#include "core/edits/cuts.h"
#include "core/edits/shapes.h"
#include "ui/canvas/icons.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"
#include "ui/document/preview.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QCompleter>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QRegularExpressionValidator>
#include <QScrollArea>
#include <QVBoxLayout>

#include <algorithm>
#include <utility>

namespace fuselens::ui {
namespace {

using FieldKind = EditForm::Field::Kind;

/// Describes how an edit changes the inputs, the outputs and the number of nodes.
std::string effectText(const Model& before, const Model& after) {
    std::vector<std::string> parts;
    for (const auto list : {&Graph::inputs, &Graph::outputs}) {
        std::map<std::string, std::array<std::string, 2>> texts;
        for (const auto [side, model] : std::views::enumerate(std::array{&before, &after}))
            for (const ValueId id : (*model)[Model::mainGraph].*list)
                texts[(*model)[id].name].at(side) = (*model)[id].facts.text();
        for (const auto& [name, text] : texts)
            if (text[0] != text[1])
                parts.push_back(formatted("{} {} {}", list == &Graph::inputs ? "Input" : "Output", printable(name, 60),
                                          text[1].empty() ? "goes" : "is " + printable(text[1])));
    }
    constexpr std::size_t shown = 5;
    if (parts.size() > shown) {
        parts[shown - 1] = formatted("{} more change", parts.size() - shown + 1);
        parts.resize(shown);
    }
    if (before.operatorCount() != after.operatorCount())
        parts.push_back(formatted("{} → {}", before.operatorCount(), counted(after.operatorCount(), "node")));
    return joined(parts, " · ");
}

/// The area of the first selected value that the scene shows, or else of the first change on this side.
QRectF areaToShow(const Scene& scene, std::span<const ValueId> picked, const Difference& difference,
                  std::vector<NodeId> Difference::Entry::* side) {
    QRectF area;
    for (const ValueId value : picked)
        if (area.isNull() && scene.outline().model().has(value))
            area = scene.spotOf(value).rect;
    for (const Difference::Entry& entry : difference.entries)
        if (area.isNull() && !(entry.*side).empty())
            area = scene.spotOf((entry.*side).front()).rect;
    return area;
}

/// A cut needs the user's inputs, since it may run the model to learn a rank.
bool isCut(const Edit& edit) {
    return edit.as<edits::CutAtInputs>() || edit.as<edits::CutAtOutputs>() || edit.as<edits::AddOutput>();
}

} // namespace

DoubtsForm::DoubtsForm(QWidget* parent) : QWidget(parent) {
    (new QVBoxLayout(this))->setContentsMargins(0, 8, 0, 0);
    hide();
}

void DoubtsForm::ask(const std::vector<SizeDoubt>& doubts) {
    constexpr std::size_t mostAsked = 100;
    const bool areNew = !std::ranges::equal(doubts, doubts_, {}, &SizeDoubt::finding, &SizeDoubt::finding);
    doubts_ = doubts;
    if (!areNew)
        return;
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    if (doubts.size() > 1) {
        layout()->addWidget(new QLabel("For each node that has no answer below"));
        addChoices("*", {{Meaning::Keep, "it stays"},
                         {Meaning::Follow, "it takes the new size"},
                         {Meaning::Scale, "it grows in proportion"}});
    }
    for (const SizeDoubt& doubt : doubts | std::views::take(mostAsked))
        addQuestion(doubt);
    setVisible(!doubts.empty());
}

void DoubtsForm::addQuestion(const SizeDoubt& doubt) {
    QString finding = escaped(doubt.finding);
    finding.front() = finding.front().toUpper();
    auto* label = new QLabel(finding + ". <a href='node'>Show</a>");
    label->setTextFormat(Qt::RichText);
    label->setWordWrap(true);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    connect(label, &QLabel::linkActivated, this, [this, node = doubt.node] { emit pointedAt(node); });
    layout()->addWidget(label);
    addChoices(doubt.name, doubt.effects);
}

void DoubtsForm::addChoices(const std::string& name, const std::map<Meaning, std::string>& effects) {
    auto* box = new QComboBox;
    box->setAccessibleName(name == "*" ? "Answer for all" : "Answer for " + plain(name));
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->addItem("(no answer)", "");
    for (const auto& [meaning, effect] : effects) {
        const QString word = qt(meaningNames.at(static_cast<std::size_t>(meaning)));
        box->addItem(word + ": " + plain(effect), word);
    }
    if (answers_.contains(name))
        box->setCurrentIndex(box->findData(qt(answers_.at(name))));
    connect(box, &QComboBox::currentIndexChanged, this, [=, this](int index) {
        if (index == 0)
            answers_.erase(name);
        else
            answers_[name] = box->currentData().toString().toStdString();
        emit answered();
    });
    layout()->addWidget(box);
}

EditDialog::EditDialog(Document& document, EditForm form, QWidget* parent)
    : QDialog(parent), document_(document), before_(document.session().model()), form_(std::move(form)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(form_.title);
    canvases_[0]->setAccessibleName("Before the edit");
    canvases_[1]->setAccessibleName("After the edit");
    verdict_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    verdict_->setAlignment(Qt::AlignTop);
    verdict_->setMinimumSize(1, 3 * fontMetrics().lineSpacing());
    apply_->setObjectName("primary");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(apply_, QDialogButtonBox::AcceptRole);
    apply_->setDefault(true);

    auto* panes = new QHBoxLayout;
    if (!form_.fields.empty())
        panes->addWidget(formPane());
    panes->addWidget(titled("Before", {canvases_[0]}), 1);
    panes->addWidget(titled("After", {canvases_[1]}), 1);
    auto* column = new QVBoxLayout(this);
    column->addWidget(titled(form_.title, {}));
    column->addLayout(panes, 1);
    column->addWidget(verdict_);
    column->addWidget(buttons);
    resizeWithinScreen(*this, {1180, 640});

    connect(buttons, &QDialogButtonBox::accepted, this, &EditDialog::applyOnceTried);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&trial_, &Worker::failed, this, &EditDialog::showRefusal);
    connect(doubts_, &DoubtsForm::answered, this, &EditDialog::tryOut, Qt::QueuedConnection);
    connect(doubts_, &DoubtsForm::pointedAt, this, [this](NodeId node) {
        if (const QRectF area = sheets_ && before_.has(node) ? sheets_->front().scene.spotOf(node).rect : QRectF();
            !area.isNull())
            canvases_[0]->pin(area.center(), QRectF(canvases_[0]->rect()).center(), 0.9);
    });
    open();
    tryOut();
}

void EditDialog::showRefusal(const QString& reason) {
    appliesWhenTried_ = false;
    apply_->setEnabled(false);
    verdict_->setText(QString("<span style='color:%1'>%2%3.</span>")
                          .arg(theme::current().legible(theme::doubt).name(),
                               reason.front().isLower() ? "Refused: " : "", reason.toHtmlEscaped()));
    showPictures(before_);
}

QWidget* EditDialog::formPane() {
    auto* rows = new QFormLayout(new QWidget);
    rows->setRowWrapPolicy(QFormLayout::WrapAllRows);
    rows->setContentsMargins(8, 4, 8, 4);
    for (const EditForm::Field& field : form_.fields) {
        QWidget* editor = editorFor(field);
        editor->setAccessibleName(field.label);
        editor->setToolTip(field.help.isEmpty() ? "" : tooltip(field.help));
        auto* label = new QLabel(fontMetrics().elidedText(plain(field.label.toStdString()), Qt::ElideMiddle, 280));
        label->setTextFormat(Qt::PlainText);
        rows->addRow(label, editor);
        if (rows->rowCount() == 1)
            QMetaObject::invokeMethod(editor, [editor] { editor->setFocus(Qt::TabFocusReason); }, Qt::QueuedConnection);
    }
    for (const auto& [title, texts] : form_.presets) {
        auto* button = new QPushButton(title);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, [this, &all = texts] {
            for (const auto& [editor, text] : std::views::zip(editors_, all))
                editor.setText(text);
        });
        rows->insertRow(0, button);
    }
    rows->addRow(doubts_);
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setFixedWidth(330);
    scroller->setWidget(rows->parentWidget());
    return scroller;
}

QWidget* EditDialog::editorFor(const EditForm::Field& field) {
    if (field.kind == FieldKind::Choice) {
        auto* box = new QComboBox;
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        for (const QString& choice :
             field.choices + (field.choices.contains(field.text) ? QStringList() : QStringList{field.text}))
            box->addItem(choice.isEmpty() ? "(" + field.placeholder + ")" : choice, choice);
        box->setCurrentIndex(box->findData(field.text));
        editors_.emplace_back([box] { return box->currentData().toString(); });
        connect(box, &QComboBox::currentIndexChanged, this, &EditDialog::tryOut);
        return box;
    }
    if (field.kind == FieldKind::Switch) {
        auto* box = new QCheckBox("on");
        box->setChecked(field.text.toInt() != 0);
        editors_.emplace_back([box, was = field.text] {
            return box->isChecked() == (was.toInt() != 0) ? was : QString::number(box->isChecked() ? 1 : 0);
        });
        connect(box, &QCheckBox::toggled, this, &EditDialog::tryOut);
        return box;
    }
    if (field.kind != FieldKind::Paragraph)
        return lineFor(field);
    auto* box = new QPlainTextEdit(field.text);
    box->setPlaceholderText(field.placeholder);
    box->setTabChangesFocus(true);
    box->setFixedHeight(5 * fontMetrics().lineSpacing());
    box->moveCursor(QTextCursor::End);
    // The widget normalises line ends and spaces, so an untouched field keeps its original text.
    editors_.emplace_back([box, was = field.text] { return box->document()->isModified() ? box->toPlainText() : was; });
    connect(box, &QPlainTextEdit::textChanged, this, &EditDialog::tryOut, Qt::QueuedConnection);
    return box;
}

QWidget* EditDialog::lineFor(const EditForm::Field& field) {
    auto* line = new QLineEdit;
    line->setMaxLength(INT_MAX);
    line->setText(field.text);
    line->setPlaceholderText(field.placeholder);
    if (field.kind == FieldKind::Integer || field.kind == FieldKind::Number)
        line->setValidator(new QRegularExpressionValidator(
            QRegularExpression(field.kind == FieldKind::Integer ? R"(-?\d*)" : R"([-+.,\deEinf]*)"), line));
    if (!field.choices.empty()) {
        line->setCompleter(new QCompleter(field.choices, line));
        line->completer()->setCaseSensitivity(Qt::CaseInsensitive);
    }
    if (field.kind == FieldKind::File)
        connect(line->addAction(iconNamed("file"), QLineEdit::TrailingPosition), &QAction::triggered, this, [=, this] {
            askFileToOpen(this, "Choose the data", {}, "NumPy arrays (*.npy)",
                          [line](const auto& path) { line->setText(qt(path.string())); });
        });
    editors_.emplace_back([line] { return line->text(); }, [line](const QString& text) { line->setText(text); });
    connect(line, &QLineEdit::textChanged, this, &EditDialog::tryOut);
    return line;
}

void EditDialog::tryOut() {
    edit_.reset();
    apply_->setEnabled(true);
    pictureMaker_.cancel();
    EditForm::Texts texts;
    for (const Editor& editor : editors_)
        texts.push_back(editor.text().toStdString());
    trial_.start([this, texts, make = form_.edit, before = before_, answers = doubts_->answers(),
                  inputs = document_.runChoices.inputs](const Progress& progress) -> Worker::Finish {
        Edit edit = make(texts);
        if (auto* shapes = edit.as<edits::SetShapes>())
            shapes->baked = answers;
        Model after = before;
        Claim claim;
        try {
            claim = edit.applyTo(after, progress, isCut(edit) ? inputs : std::vector<Feed>());
        } catch (const UnansweredDoubts& open) {
            return [this, open] {
                doubts_->ask(open.doubts());
                showRefusal("A constant of each node that is marked “?” may or may not be the old size. Say on the "
                            "left what it does");
            };
        }
        std::vector lines{claim.text + (claim.test ? " Apply checks that." : ""), effectText(before, after)};
        lines.append_range(claim.warnings |
                           std::views::transform([](const std::string& text) { return "Warning: " + text; }));
        if (!claim.suspicion.empty())
            lines.push_back("It may be refused: " + claim.suspicion);
        return [=, this, html = escaped(joined(lines, "\n")).replace('\n', "<br>")] {
            edit_ = edit;
            doubts_->ask(claim.doubts);
            verdict_->setText(html);
            appliesWhenTried_ ? applyOnceTried() : showPictures(after);
        };
    });
}

void EditDialog::showPictures(const Model& after) {
    pictureMaker_.start([this, models = std::array{before_, after}, picked = document_.selection().items(),
                         shown = document_.navigation().viewpoint().graph,
                         doubts = doubts_->doubts()](const Progress& progress) {
        const Difference difference(models[0], models[1], progress);
        const GraphId graph = models[0].has(shown) && models[1].has(shown) ? shown : Model::mainGraph;
        const auto sheets =
            std::make_shared<std::array<Sheet, 2>>(comparisonSheets(models, difference, {graph, graph}, progress));
        std::array near = picked.node ? std::array{models[0][picked.node].output(0), models[0][picked.node].input(0)}
                                      : std::array{picked.value, ValueId()};
        // The view goes to the first doubt without an answer, or to the first of all if each has one.
        const bool areAnswered =
            std::ranges::all_of(doubts, [](const SizeDoubt& doubt) { return doubt.answer.has_value(); });
        for (Sheet& sheet = sheets->front(); const SizeDoubt& doubt : doubts | std::views::reverse)
            if (models[0].has(doubt.node)) {
                sheet.marks.tint(
                    sheet.scene.spotOf(doubt.node),
                    {theme::doubt, doubt.answer ? qt(meaningNames.at(static_cast<std::size_t>(*doubt.answer))) : "?"});
                if (!doubt.answer || areAnswered)
                    near[0] = models[0][doubt.node].output(0);
            }
        const std::array areas{areaToShow(sheets->front().scene, near, difference, &Difference::Entry::first),
                               areaToShow(sheets->back().scene, near, difference, &Difference::Entry::second)};
        return [this, sheets, areas] {
            sheets_ = sheets;
            for (const auto& [canvas, sheet, area] : std::views::zip(canvases_, *sheets, areas)) {
                canvas->setSheet(sheets, sheet);
                if (canvas->hasRoomFor(sheet.scene.bounds()))
                    canvas->fit();
                else if (!area.isNull())
                    canvas->pin(area.center(), QRectF(canvas->rect()).center(), 0.9);
            }
        };
    });
}

void EditDialog::applyOnceTried() {
    appliesWhenTried_ = true;
    if (!edit_)
        return;
    document_.editor().edit(*edit_);
    accept();
}

} // namespace fuselens::ui
