#pragma once

#include "core/inspect/text_search.h"
#include "core/profile/profile.h"
#include "ui/canvas/canvas.h"
#include "ui/document/document.h"

namespace fuselens::ui {

/// The canvas of the document's graph: clicks select, and arrow keys walk along edges.
class GraphView : public Canvas {
    Q_OBJECT

public:
    /// What is marked on the graph, whichever part of it is shown.
    struct Overlay {
        std::shared_ptr<const std::vector<Hit>> hits;
        std::shared_ptr<const Profile> profile;
    };

    explicit GraphView(Document& document);

    const Overlay& overlay() const { return overlay_; }
    void setOverlay(Overlay overlay);
    /// Steps into the selected node's body or function, unfolds the selected fold, or follows an outer value.
    void enter();
    /// Folds the module around the selected card.
    void foldAround();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    Scene::Spot selectedSpot() const;
    SelectedItems itemsAt(const Scene::Spot& spot) const;
    void showSnapshot(bool isSameView);
    void selectAt(QPointF point, Qt::KeyboardModifiers modifiers);
    void selectIn(const QRectF& frame);
    void walk(const Scene::Spot& from, int key);
    void revealSelection();
    void toggle(const Handle& handle, QPointF point);

    Document& document_;
    Overlay overlay_;
    /// The items that the last step up or down could have led to. Left and right move among them.
    std::vector<int> alternatives_;
    Worker worker_;
    Worker folder_;
};

} // namespace fuselens::ui
