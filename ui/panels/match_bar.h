#pragma once

#include "core/picture/preview/change.h"
#include "ui/document/document.h"

#include <QLabel>
#include <QPushButton>

namespace fuselens::ui {

/// Says what the chosen match would do and how its check went, or why a near miss is one, or what a fused node
/// replaced. It hides while there is none of these.
class MatchBar : public QWidget {
    Q_OBJECT

public:
    explicit MatchBar(Document& document);

    /// Whether what is chosen has a before and an after.
    bool hasChange() const { return subject_.match || subject_.fused; }
    /// Shows which of the two is in view.
    void setComparing(bool isComparing);
    bool isBusy() const { return worker_.isBusy(); }

signals:
    /// Null first, while the next is worked out.
    void changeFound(std::shared_ptr<const Change> change);
    void comparingChosen(bool isComparing);
    /// The pointer has come to a value that the formula names, or has left it.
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
    void showChange(const Change& change, const QString& loss);
    void showCheck();
    void findRemedies(const Finding& miss);
    void showRemedies(const std::vector<Remedy>& remedies);
    void remedy(const Step& step);

    Document& document_;
    Subject subject_;
    QLabel* title_;
    QLabel* explanation_;
    QLabel* details_;
    QLabel* check_;
    QWidget* remedies_ = new QWidget;
    std::array<QPushButton*, 2> views_{new QPushButton("Graph"), new QPushButton("Before and after")};
    std::array<QPushButton*, 2> steps_{new QPushButton("Previous"), new QPushButton("Next")};
    QPushButton* never_ = new QPushButton;
    QPushButton* apply_ = new QPushButton;
    Worker worker_;
};

} // namespace fuselens::ui
