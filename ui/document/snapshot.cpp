#include "ui/document/snapshot.h"

#include "core/fusions/catalogue.h"
#include "ui/canvas/scene_builder.h"

namespace fuselens::ui {

Snapshot::Snapshot(Workpiece revision, const std::vector<const Fusion*>& fusions, GraphId shown,
                   const std::vector<std::uint32_t>& cuts, const Progress& progress)
    : work(std::move(revision)), graph(shown), findings(survey(work, fusions)), rows(1),
      scene(sceneOf(work.model, graph, findings, cuts, progress)), nodeCount(work.model.operatorCount()),
      opset(work.model.requiredOpset()) {
    std::map<const Fusion*, int> fusionRows;
    for (const bool minor : {false, true})
        for (const Fusion* fusion : catalogue())
            if (fusion->isMinor == minor)
                fusionRows[fusion] = addRow({Row::Kind::Fusion, fusion});
    for (const std::span<const Finding> group : groupsOf(findings)) {
        const Fusion* fusion = group.front().key.fusion;
        int parent = fusionRows[fusion];
        if (group.front().kind == Finding::Kind::Applicable) {
            rows[parent].findings = group;
        } else {
            rows[parent].misses += group.size();
            parent = addRow({Row::Kind::Reason, fusion, group, parent});
        }
        for (const Finding& finding : group)
            rowByKey[finding.key] = addRow({Row::Kind::Site, fusion, {&finding, 1}, parent});
    }
}

int Snapshot::addRow(Row row) {
    const int index = static_cast<int>(rows.size());
    row.placeInParent = static_cast<int>(rows[row.parent].children.size());
    rows[row.parent].children.push_back(index);
    rows.push_back(std::move(row));
    return index;
}

const Finding* Snapshot::find(MatchKey key) const {
    const auto found = rowByKey.find(key);
    return found == rowByKey.end() ? nullptr : rows[found->second].findings.data();
}

} // namespace fuselens::ui
