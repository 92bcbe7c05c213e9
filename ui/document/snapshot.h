#pragma once

#include "ui/canvas/scene.h"
#include "ui/document/finding_tree.h"

namespace fuselens::ui {

/// All that the window shows of one revision. It is made off the interface thread, and never changes afterwards.
struct Snapshot {
    /// It takes over from an `earlier` snapshot all that has not changed.
    Snapshot(Revision next, const std::vector<const Fusion*>& fusions, Viewpoint shown, const Snapshot* earlier,
             const Progress& progress, const FindingTree::Counts& applied = {});
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;

    /// Whether this shows another revision of what `other` shows.
    bool continues(const Snapshot& other) const;

    /// Where a finding is, in a few words that tell it from those around it in the list.
    std::string placeOf(const Finding& finding) const;

    Revision revision;
    Viewpoint viewpoint;
    Survey survey;
    FindingTree tree;
    Scene scene;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace fuselens::ui
