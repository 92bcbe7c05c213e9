#pragma once

#include "ui/canvas/canvas.h"
#include "ui/dialogs/doubts_form.h"
#include "ui/dialogs/edit_forms.h"
#include "ui/document/document.h"

#include <QDialog>
#include <QLabel>
#include <QPushButton>

namespace fuselens::ui {

/// Asks for an edit, and tries it at each keystroke: it shows the graph before and after and what the edit claims, or
/// why it is refused. It opens at once, and deletes itself.
class EditDialog : public QDialog {
    Q_OBJECT

public:
    EditDialog(Document& document, EditForm form, QWidget* parent);

    bool isBusy() const { return trial_.isBusy() || painter_.isBusy(); }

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
    QLabel* verdict_ = new QLabel;
    QPushButton* apply_ = new QPushButton("Apply");
    /// Nothing while it is being tried, and if it is refused.
    std::optional<Edit> edit_;
    bool appliesWhenTried_ = false;
    Worker trial_;
    Worker painter_;
};

} // namespace fuselens::ui
