// The Match page of the drawer. It says what the chosen match would do, how its check went and how long it takes, why
// a near miss does not match, or what a fused node replaced. It is hidden while none of these is selected.
#pragma once

#include "core/picture/preview/change.h"
#include "ui/document/document.h"

#include <QLabel>
#include <QPushButton>

namespace fuselens::ui {

class MatchBar : public QWidget {
    Q_OBJECT

public:
    explicit MatchBar(Document& document);

    /// Whether the selection can be shown before and after: it is a match or a fused node.
    bool hasChange() const { return subject_.match || subject_.fused; }
    /// Marks the button of the current view: "Graph", or "Before and after".
    void setComparing(bool isComparing);
    bool isBusy() const { return worker_.isBusy(); }

signals:
    /// This is emitted with null as soon as the selection changes, and again once the change has been computed.
    void changeFound(std::shared_ptr<const Change> change);
    void comparingChosen(bool isComparing);
    /// The pointer is over a value that the formula names. The id is empty when the pointer leaves.
    void hovered(ValueId value);

private:
    struct Subject {
        SnapshotPtr snapshot;
        MatchPtr match;
        NodeId fused;
        std::vector<MatchKey> applicable;

        bool operator==(const Subject&) const = default;
    };

    const Finding* finding() const { return document_.selection().finding(); }
    void arrange();
    void refresh();
    void findChange();
    void showChange(const Change& change, const QString& loss, const std::vector<MatchKey>& competitors);
    void showCheck();
    void showTime();
    void followLink(const QString& link);
    void findRemedies(const Finding& miss);
    void showRemedies(const std::vector<Remedy>& remedies);
    void remedy(const Step& step);

    Document& document_;
    Subject subject_;
    /// The matches that compete with the chosen one: its alternatives, or the match to which it is one.
    std::vector<MatchKey> competitors_;
    QLabel* title_;
    QLabel* explanation_;
    QLabel* details_;
    QLabel* check_;
    QLabel* time_ = new QLabel;
    QPushButton* rule_ = new QPushButton("Rule");
    QWidget* remedies_ = new QWidget;
    std::array<QPushButton*, 2> views_{new QPushButton("Graph"), new QPushButton("Before and after")};
    std::array<QPushButton*, 2> steps_{new QPushButton("Previous"), new QPushButton("Next")};
    QPushButton* never_ = new QPushButton;
    QPushButton* apply_ = new QPushButton;
    Worker worker_;
};

} // namespace fuselens::ui
