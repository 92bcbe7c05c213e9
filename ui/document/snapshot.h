// Everything that the window shows of one revision. A snapshot is made off the UI thread, and is immutable.
#pragma once

#include "ui/canvas/scene.h"
#include "ui/document/finding_tree.h"

namespace fuselens::ui {

struct Snapshot {
    /// Reuses the findings and the layout of an `earlier` snapshot wherever nothing has changed.
    Snapshot(Revision next, const std::vector<const Fusion*>& fusions, Viewpoint shown, const Snapshot* earlier,
             const Progress& progress, const FindingTree::Counts& applied = {});
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;

    /// Whether this shows the same part of the same opened model as `other`, perhaps at another revision.
    bool continues(const Snapshot& other) const;

    /// A short name for the finding's location, which tells it apart from its neighbours in the list.
    std::string placeOf(const Finding& finding) const;

    Revision revision;
    Viewpoint viewpoint;
    Survey survey;
    FindingTree tree;
    Scene scene;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace fuselens::ui
