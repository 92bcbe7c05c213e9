#pragma once

#include "ui/canvas/canvas.h"
#include "ui/document/document.h"

class QLabel;
class QPushButton;
class QVBoxLayout;

namespace fuselens::ui {

struct Preview;

/// Shows the chosen match before and after, with its check; or why a near miss is one; or what a fused node replaced.
class ChangePanel : public QWidget {
    Q_OBJECT

public:
    explicit ChangePanel(Document& document);

private:
    const Finding* finding() const { return document_.selection().finding(); }
    void refresh();
    void startPreview(NodeId fused);
    void showPreview(const std::shared_ptr<const Preview>& preview, const QString& loss);
    void showCheck();
    void findRemedies(const Finding& miss);
    void showRemedies(const std::vector<Remedy>& remedies);
    void remedy(const Step& step);

    Document& document_;
    QLabel* title_;
    QLabel* explanation_;
    QWidget* sides_;
    QLabel* beforeCaption_;
    QLabel* afterCaption_;
    Canvas* before_;
    Canvas* after_;
    QLabel* details_;
    QLabel* check_;
    QWidget* remedies_;
    QPushButton* never_;
    QPushButton* apply_;
    Worker worker_;
};

} // namespace fuselens::ui
