#pragma once

#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// One change as two small graphs, each with a little of what lies around it.
struct Preview {
    Sheet before;
    Sheet after;
    std::size_t removed = 0;
    std::vector<Node> added;

    /// What applying the match would do.
    static Preview of(const Model& model, const Match& match);
    /// What was done to make a fused node.
    static Preview of(const Model& model, NodeId fused);
};

} // namespace fuselens::ui
