#pragma once

#include "core/probe/support.h"
#include "ui/panels/graph_view.h"
#include "ui/panels/page_view.h"

#include <QUrl>

namespace fuselens::ui {

/// Lists what the target cannot run, with remedies, and marks it on the graph for as long as it is shown.
class SupportPanel : public PageView {
    Q_OBJECT

public:
    SupportPanel(Document& document, GraphView& graph);

    bool isBusy() const { return worker_.isBusy(); }

signals:
    void wanted();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void examine();
    void setSupport(std::shared_ptr<const Support> support);
    void showList();
    void follow(const QUrl& link);

    Document& document_;
    GraphView& graph_;
    /// What has been examined, or is being.
    std::optional<Revision> revision_;
    Worker worker_;
};

} // namespace fuselens::ui
