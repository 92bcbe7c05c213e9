#pragma once

#include "core/edits/edit.h"
#include "core/edits/sizes/doubt.h"

#include <QWidget>

namespace fuselens::ui {

/// Asks what each constant does that may be the old size of an input. It shows only while there are such.
class DoubtsForm : public QWidget {
    Q_OBJECT

public:
    explicit DoubtsForm(QWidget* parent);

    void ask(const std::vector<SizeDoubt>& doubts);
    const std::vector<SizeDoubt>& doubts() const { return doubts_; }
    /// As the edit takes them.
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

} // namespace fuselens::ui
