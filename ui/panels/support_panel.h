// Lists what the target cannot run, with remedies, and marks it on the graph for as long as the panel is shown. If the
// chosen runtime is the target's, it also shows where that has put each node.
#pragma once

#include "core/probe/support.h"
#include "ui/panels/page_view.h"
#include "ui/panels/panel.h"

namespace fuselens::ui {

class SupportPanel : public Panel {
    Q_OBJECT

public:
    SupportPanel(Document& document, GraphView& graph);

protected:
    void showEvent(QShowEvent* /*event*/) override { examine(); }
    void hideEvent(QHideEvent* event) override;
    /// The panel stays, and examines the next snapshot.
    void onModelChanged() override {}

private:
    void examine();
    /// Improves the answer that is shown, in the background, and then goes on to `next`.
    void refine(const std::function<void(Support&, const Progress&)>& improve, const std::function<void()>& next);
    void setSupport(std::shared_ptr<const Support> support);
    void showList();
    void follow(const QUrl& link);

    PageView* list_ = new PageView("Support", this);
    /// The revision that has been examined, or is being examined.
    std::optional<Revision> revision_;
    /// Whether the runtime's answer is still to come.
    bool isAsking_ = false;
};

} // namespace fuselens::ui
