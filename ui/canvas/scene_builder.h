#pragma once

#include "ui/canvas/scene.h"

#include <QFontMetricsF>
#include <QHash>

namespace fuselens::ui {

/// Turns nodes into cards and links, and has them laid out.
class SceneBuilder {
public:
    /// A compact scene, for a narrow pane, has one line for each card and no shapes on its wires.
    SceneBuilder(const Model& model, bool isCompact);

    /// Cards are added producers first. A value that is read and has no card yet gets one as an input.
    void addInput(ValueId value);
    /// Of the node's `reads`, constants become rows and the others links. The card may be restyled until the next is
    /// added.
    Scene::Card& addNode(NodeId id, const std::vector<ValueId>& reads);
    void addOutput(ValueId value);
    /// After all cards.
    void addHighlight(const Finding& finding);

    Scene finish(const std::vector<std::uint32_t>& earlierCuts = {}, const Progress& progress = {}) &&;

private:
    struct Ruler {
        QFontMetricsF metrics;
        QHash<QString, double> known;

        double widthOf(const QString& text);
    };

    void link(ValueId value);
    QSizeF sizeOf(const Scene::Card& card);
    void place(const std::vector<std::uint32_t>& earlierCuts, const Progress& progress);
    void placeLabels(Scene::Band& band);
    void placeHighlights();

    const Model& model_;
    bool isCompact_;
    Scene scene_;
    std::unordered_map<ValueId, int> givers_;
    Ruler titles_;
    Ruler rows_;
};

/// One of the model's graphs, with the findings that lie in it.
Scene sceneOf(const Model& model, GraphId graph, const std::vector<Finding>& findings,
              const std::vector<std::uint32_t>& earlierCuts = {}, const Progress& progress = {});

} // namespace fuselens::ui
