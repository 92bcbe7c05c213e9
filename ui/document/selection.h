// The findings, nodes or value that the user has selected in the current snapshot.
#pragma once

#include "ui/canvas/marks.h"
#include "ui/document/snapshot.h"

#include <QObject>

namespace fuselens::ui {

class Selection : public QObject {
    Q_OBJECT

public:
    const SnapshotPtr& snapshot() const { return snapshot_; }
    /// Its `group` holds every selected node. Its `node` is set as well if there is exactly one.
    const SelectedItems& items() const { return items_; }
    /// Replaces the selection. A node may be given as `node` or in `group`. Items that the snapshot lacks are dropped.
    void set(SelectedItems items);
    /// Switches to another snapshot, with nothing selected. This emits no signal, so `set` must follow.
    void follow(SnapshotPtr snapshot);

    /// The first of the chosen findings, or null.
    const Finding* finding() const;
    /// The chosen finding if it is the only one and not a near miss, and otherwise null.
    const Finding* match() const;
    /// The fusion of the first chosen finding, or else the fusion that made the selected node, or "".
    std::string fusionName() const;
    /// Whether that fusion is written as a rule, which can be shown.
    bool hasRule() const;
    /// The chosen matches that can be applied.
    std::vector<MatchKey> applicable() const;
    /// The selected nodes, or else those of the chosen findings, limited to one graph. The shown graph is preferred.
    std::vector<NodeId> nodes() const;

signals:
    void changed();

private:
    SnapshotPtr snapshot_;
    SelectedItems items_;
};

} // namespace fuselens::ui
