#pragma once

#include "core/picture/outline/text_search.h"
#include "core/probe/support.h"
#include "ui/canvas/canvas.h"
#include "ui/document/document.h"

namespace fuselens::ui {

/// A number for each of some nodes, shown as colours from grey to red.
struct Heat {
    /// How a fold gets its number from those of its nodes.
    enum class Combine { Sum, Largest };

    std::vector<std::pair<NodeId, double>> nodes;
    Combine combine = Combine::Sum;
    /// The few letters on a card.
    std::function<QString(double)> label;
    /// From 0 to 1. Without it, that is the root of the number's part of the largest.
    std::function<double(double)> strength;

    static QColor colourAt(double strength);
    /// As shares of their sum.
    static Heat ofShares(std::vector<std::pair<NodeId, double>> nodes);
    void mark(Marks& marks, const Scene& scene) const;
};

/// The canvas of the document's graph: clicks select, and arrow keys walk along edges.
class GraphView : public Canvas {
    Q_OBJECT

public:
    /// What is marked on the graph, whichever part of it is shown.
    struct Overlay {
        std::shared_ptr<const std::vector<Hit>> hits;
        std::shared_ptr<const Heat> heat;
        std::shared_ptr<const Support> support;
    };

    explicit GraphView(Document& document);

    const Overlay& overlay() const { return overlay_; }
    void setOverlay(Overlay overlay);
    /// One panel at a time colours the graph. With null, `owner` stops if it is the one.
    void setHeat(const QObject* owner, std::shared_ptr<const Heat> heat);
    /// Steps into the selected node's body or function, unfolds the selected fold, or follows an outer value.
    void enter();
    /// Folds the module around the selected card.
    void foldAround();

signals:
    /// Another panel has taken over the colours.
    void heatTakenFrom(const QObject* owner);
    /// The end of a wire has been dragged to another value.
    void rewired(Use use, ValueId value);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// Where a wire ends at the picked node, and can be dragged from.
    struct Grip {
        Use use;
        QPointF inScene;
    };

    std::vector<Grip> grips() const;
    std::optional<Grip> gripAt(QPointF inView) const;
    ValueId valueAt(QPointF inView) const;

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
    const QObject* heatOwner_ = nullptr;
    /// The items that the last step up or down could have led to. Left and right move among them.
    std::vector<int> alternatives_;
    /// With the pointer's place in the view.
    std::optional<std::pair<Grip, QPointF>> drag_;
    Worker markMaker_;
    Worker moduleFinder_;
};

} // namespace fuselens::ui
