// The panel that shows the rule of a fusion. A user's own rule can be edited here, and the matches on the graph follow
// as the user types.
#pragma once

#include "core/fuse/rules/from_nodes.h"
#include "ui/dialogs/panes.h"
#include "ui/document/watchers.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>

namespace fuselens::ui {

class RuleEditor : public QWidget {
    Q_OBJECT

public:
    RuleEditor(Document& document, RuleFiles& files);

    /// Starts with the rule for the selected nodes, or says why they cannot be one node.
    void makeFromSelection();
    void writeNew();
    bool isBusy() const { return typing_.isActive(); }

    /// False while a built-in rule is shown.
    bool isEditable() const { return !source_.empty(); }

signals:
    /// The editor asks to be brought to the front.
    void wanted();
    /// The editor is about to close while it has the keyboard focus.
    void focusReleased();

private:
    void arrange();
    void showFusion(const std::string& name);
    /// Starts to edit `text`. An empty `source` means a built-in fusion, which is read-only.
    void begin(const std::string& source, const std::string& text);
    std::string unusedSource(std::string_view stem) const;
    void showChoices();
    void addAttributeChoices(QFormLayout& form);
    void regenerateText();
    void useAsDraft();
    void showStatus(const QString& text, bool isMistake, std::optional<QPoint> place = {});
    void showMatches();
    void keep();
    void save();
    void closeEditor();

    Document& document_;
    RuleFiles& files_;
    std::string source_;
    /// The nodes from which the rule is generated, if it came from `makeFromSelection`.
    std::optional<rules::Selection> selection_;
    QPlainTextEdit* text_ = new QPlainTextEdit;
    QScrollArea* choices_ = new QScrollArea;
    QLineEdit* operator_ = nullptr;
    QLabel* status_ = wrappingLabel("ruleStatus", Qt::PlainText);
    QPushButton* save_ = new QPushButton("Save to a file…");
    QPushButton* keep_ = new QPushButton("Keep");
    QPushButton* close_ = new QPushButton;
    bool awaitsMatches_ = false;
    QTimer typing_;
};

} // namespace fuselens::ui
