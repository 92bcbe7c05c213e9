// Searches for the form of each layer, shows the forms with their bytes and shares of the error on the graph and in a
// list, lets the user pin some, and offers to apply the result.
#pragma once

#include "core/shrink/shrinking.h"
#include "ui/document/run.h"
#include "ui/panels/page_view.h"
#include "ui/panels/panel.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

namespace fuselens {
class Shrinker;
} // namespace fuselens

namespace fuselens::ui {

class ShrinkPanel : public Panel {
    Q_OBJECT

public:
    ShrinkPanel(Document& document, GraphView& graph);

    /// Asks for the precision, the budgets and the inputs, then searches.
    void ask();
    void dismiss() override;

protected:
    void onModelChanged() override;

private:
    /// One search with all that it has rounded, so that other pins are quick to try.
    struct Search {
        Run run;
        std::shared_ptr<Shrinker> shrinker;
        Pins pins;
    };

    void search(const Search& wanted);
    void present(const QString& worstSamples);
    void fillList();
    void followSelection();
    void showReason();
    /// Pins the selected layer to the form at this index of the box, or frees it.
    void pin(int index);
    /// The part that the first selected node belongs to, or null.
    const Shrinking::Part* selectedPart() const;
    /// The node that now stands for one of the searched model.
    NodeId nodeNow(NodeId searched) const;
    void colourLayers();

    PageView* report_ = new PageView("Shrinking");
    QTreeWidget* layers_ = new QTreeWidget;
    QLabel* reason_ = new QLabel;
    QComboBox* form_ = new QComboBox;
    QPushButton* preview_ = new QPushButton("Before and after…");
    QPushButton* apply_ = new QPushButton("Apply");
    std::optional<Search> search_;
    Shrinking found_;
    bool isApplying_ = false;
};

} // namespace fuselens::ui
