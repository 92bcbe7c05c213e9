#pragma once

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

    /// `cuts` are those of the same graph's previous scene.
    Snapshot(Workpiece revision, const std::vector<const Fusion*>& fusions, GraphId shown,
             const std::vector<std::uint32_t>& cuts, const Progress& progress);
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;

    /// Null if there is none.
    const Finding* find(MatchKey key) const;

    Workpiece work;
    GraphId graph;
    std::vector<Finding> findings;
    /// The root comes first.
    std::vector<Row> rows;
    std::map<MatchKey, int> rowByKey;
    Scene scene;
    std::size_t nodeCount;
    int opset;

private:
    int addRow(Row row);
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace fuselens::ui
