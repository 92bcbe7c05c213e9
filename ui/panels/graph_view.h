// The canvas that shows the document's graph. Clicks select, arrow keys walk along edges, and the end of a wire can be
// dragged to another value. Panels can lay search hits, a heat map or a target's support over the graph.
#pragma once

#include "core/picture/outline/text_search.h"
#include "core/probe/support.h"
#include "ui/canvas/canvas.h"
#include "ui/document/document.h"

namespace fuselens::ui {

/// A heat map: a number for each of some nodes, shown as colours from grey to red.
struct Heat {
    /// How a folded module, or a node whose body is not shown, gets its number from the numbers of its nodes.
    enum class Combine { Sum, Largest };

    std::vector<std::pair<NodeId, double>> nodes;
    Combine combine = Combine::Sum;
    /// Formats a number for the label on a card.
    std::function<QString(double)> label;
    /// Maps a number to a colour strength from 0 to 1. The default is sqrt(number / largest number).
    std::function<double(double)> strength;
    /// If set, it gives the label of a card from the card's nodes, in place of `label`.
    std::function<QString(const std::vector<NodeId>&)> labelOfNodes;

    static QColor colourAt(double strength);
    /// A heat map that labels each node with its percentage of the total.
    static Heat ofShares(std::vector<std::pair<NodeId, double>> nodes, double total);
    void mark(Marks& marks, const Scene& scene) const;
};

class GraphView : public Canvas {
    Q_OBJECT

public:
    /// What is marked on the graph, whichever part of it is shown.
    struct Overlay {
        std::shared_ptr<const std::vector<Hit>> hits;
        std::shared_ptr<const Heat> heat;
        std::shared_ptr<const Support> support;
        std::shared_ptr<const std::vector<std::pair<NodeId, double>>> timeShares;
    };

    explicit GraphView(Document& document);

    const Overlay& overlay() const { return overlay_; }
    void setOverlay(Overlay overlay);
    /// One panel at a time owns the heat map. A null `heat` removes it, but only if `owner` is that panel.
    void setHeat(const QObject* owner, std::shared_ptr<const Heat> heat);
    /// Steps into the selected node's body or function, unfolds the selected fold, or follows an outer value.
    void enter();
    /// Folds the module around the selected card.
    void foldAround();

signals:
    /// The end of a wire has been dragged to another value.
    void rewired(Use use, ValueId value);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// The point where a wire ends at the selected node, by which it can be dragged.
    struct Grip {
        Use use;
        QPointF inScene;
    };

    std::vector<Grip> grips() const;
    std::optional<Grip> gripAt(QPointF inView) const;
    ValueId valueAt(QPointF inView) const;

    Scene::Spot selectedSpot() const;
    SelectedItems itemsAt(const Scene::Spot& spot) const;
    /// Whether the card at this point is among the selected nodes, or lies in one of several chosen matches.
    bool isSelectedAt(QPointF point) const;
    /// Whether an overview is shown whose text can be read when all of it is in view.
    bool isLegibleOverview() const;
    void showSnapshot(bool isSameView);
    /// Labels each folded card with its share of the latency that the document's Totals have measured.
    void showTimeShares();
    void selectAt(QPointF point, Qt::KeyboardModifiers modifiers);
    void selectIn(const QRectF& frame);
    void walk(const Scene::Spot& from, int key);
    void revealSelection();
    void toggle(const Handle& handle, QPointF point);

    Document& document_;
    Overlay overlay_;
    const QObject* heatOwner_ = nullptr;
    /// The items that the last step along a wire could have led to. The other two arrow keys move among them.
    std::vector<int> alternatives_;
    /// The grip that is being dragged, and the pointer's position in the view.
    std::optional<std::pair<Grip, QPointF>> drag_;
    Worker markMaker_;
    Worker moduleFinder_;
};

} // namespace fuselens::ui
