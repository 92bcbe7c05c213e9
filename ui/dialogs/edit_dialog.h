// The dialog for an edit by hand. It tries the edit at each keystroke, and shows the graph before and after with what
// the edit claims, or why it is refused.
#pragma once

#include "core/edits/sizes/doubt.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/edit_forms.h"
#include "ui/dialogs/panes.h"
#include "ui/document/document.h"

#include <QDialog>
#include <QPushButton>

namespace fuselens::ui {

/// Asks about each constant that may be the old size of an input: should it stay, follow the size, or scale with it?
/// The form is hidden while there is no such constant.
class DoubtsForm : public QWidget {
    Q_OBJECT

public:
    explicit DoubtsForm(QWidget* parent);

    void ask(const std::vector<SizeDoubt>& doubts);
    const std::vector<SizeDoubt>& doubts() const { return doubts_; }
    /// The answers, in the form that edits::SetShapes takes.
    const edits::Texts& answers() const { return answers_; }

signals:
    void answered();
    /// The user wants to see this node.
    void pointedAt(NodeId node);

private:
    void addQuestion(const SizeDoubt& doubt);
    void addChoices(const std::string& name, const std::map<Meaning, std::string>& effects);

    std::vector<SizeDoubt> doubts_;
    edits::Texts answers_;
};

/// The dialog opens as soon as it is constructed, and deletes itself.
class EditDialog : public QDialog {
    Q_OBJECT

public:
    EditDialog(Document& document, EditForm form, QWidget* parent);

    bool isBusy() const { return trial_.isBusy() || pictureMaker_.isBusy(); }

private:
    QWidget* formPane();
    QWidget* editorFor(const EditForm::Field& field);
    QWidget* lineFor(const EditForm::Field& field);
    void tryOut();
    void showRefusal(const QString& reason);
    void showPictures(const Model& after);
    void applyOnceTried();

    struct Editor {
        std::function<QString()> text;
        std::function<void(const QString&)> setText;
    };

    Document& document_;
    const Model before_;
    const EditForm form_;
    std::vector<Editor> editors_;
    std::array<Canvas*, 2> canvases_{new Canvas, new Canvas};
    std::shared_ptr<const std::array<Sheet, 2>> sheets_;
    DoubtsForm* doubts_ = new DoubtsForm(this);
    QLabel* verdict_ = wrappingLabel("verdict", Qt::RichText);
    QPushButton* apply_ = new QPushButton("Apply");
    /// The edit to apply. Empty while it is being tried, and if it is refused.
    std::optional<Edit> edit_;
    bool appliesWhenTried_ = false;
    Worker trial_;
    Worker pictureMaker_;
};

} // namespace fuselens::ui
