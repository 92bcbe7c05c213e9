#pragma once

#include "core/recipe/survey.h"
#include "ui/canvas/scene.h"

namespace fuselens::ui {

/// All that the window shows of one revision. It is made off the interface thread, and never changes afterwards.
struct Snapshot {
    /// A line of the list of fusions.
    struct Row {
        enum class Kind { Root, Fusion, Reason, Site };

        Kind kind = Kind::Root;
        const Fusion* fusion = nullptr;
        /// What choosing the row chooses. For a fusion, these are its applicable matches.
        std::span<const Finding> findings;
        int parent = 0;
        int placeInParent = 0;
        std::vector<int> children;
        /// How many of a fusion's findings are blocked or near misses.
        std::size_t misses = 0;
    };

    /// It takes over from an `earlier` snapshot all that has not changed.
    Snapshot(Workpiece revision, const std::vector<const Fusion*>& fusions, Viewpoint shown, const Snapshot* earlier,
             const Progress& progress);
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;

    /// Null if there is none.
    const Finding* find(MatchKey key) const;
    /// 0 if there is none.
    int rowOf(MatchKey key) const;

    Workpiece work;
    Viewpoint viewpoint;
    Survey survey;
    std::vector<Finding> findings;
    /// The root comes first.
    std::vector<Row> rows;

    Scene scene;
    std::size_t nodeCount;
    int opset;

private:
    int addRow(Row row);

    /// Sorted.
    std::vector<std::pair<MatchKey, int>> rowByKey_;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace fuselens::ui
