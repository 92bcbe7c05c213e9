#pragma once

#include "ui/canvas/marks.h"
#include "ui/document/snapshot.h"

#include <QObject>

namespace fuselens::ui {

/// What the user has picked in the snapshot that is shown.
class Selection : public QObject {
    Q_OBJECT

public:
    const SnapshotPtr& snapshot() const { return snapshot_; }
    const SelectedItems& items() const { return items_; }
    /// What the snapshot does not have is left out.
    void set(SelectedItems items);
    /// Goes over to another snapshot, with nothing selected. `set` must follow, to tell of it.
    void follow(SnapshotPtr snapshot);

    /// The first of the chosen findings, or null.
    const Finding* finding() const;
    /// The chosen finding, if there is just one and it is no near miss.
    const Finding* match() const;
    /// That of the first chosen finding, or else the one that made the picked node, or "".
    std::string fusionName() const;
    /// The chosen matches that can be applied.
    std::vector<MatchKey> applicable() const;
    /// The picked nodes, with those of the chosen findings, as far as they lie in one graph: the shown one, if any do.
    std::vector<NodeId> nodes() const;

signals:
    void changed();

private:
    SnapshotPtr snapshot_;
    SelectedItems items_;
};

} // namespace fuselens::ui
