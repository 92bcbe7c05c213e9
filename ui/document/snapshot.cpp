#include "ui/document/snapshot.h"

#include "core/fusions/catalogue.h"

namespace fuselens::ui {

namespace {

const Scene* sceneToKeep(const Snapshot* earlier, const Model& model, const Viewpoint& viewpoint) {
    const bool fits = earlier && earlier->viewpoint.resembles(viewpoint) && model.sharesFactsWith(earlier->work.model);
    return fits ? &earlier->scene : nullptr;
}

} // namespace

Snapshot::Snapshot(Workpiece revision, const std::vector<const Fusion*>& fusions, Viewpoint shown,
                   const Snapshot* earlier, const Progress& progress)
    : work(std::move(revision)), viewpoint(std::move(shown)),
      survey(work, fusions, earlier ? &earlier->survey : nullptr, progress), findings(survey.findings()), rows(1),
      scene(work.model, Outline(work.model, viewpoint), findings,
            {viewpoint.graph, false, sceneToKeep(earlier, work.model, viewpoint), progress}),
      nodeCount(work.model.operatorCount()), opset(work.model.requiredOpset()) {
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
            rowByKey_.emplace_back(finding.key, addRow({Row::Kind::Site, fusion, {&finding, 1}, parent}));
    }
    std::ranges::stable_sort(rowByKey_);
}

int Snapshot::addRow(Row row) {
    const int index = static_cast<int>(rows.size());
    row.placeInParent = static_cast<int>(rows[row.parent].children.size());
    rows[row.parent].children.push_back(index);
    rows.push_back(std::move(row));
    return index;
}

const Finding* Snapshot::find(MatchKey key) const {
    return rows[rowOf(key)].findings.data();
}

int Snapshot::rowOf(MatchKey key) const {
    const auto found = std::ranges::lower_bound(rowByKey_, std::pair(key, 0));
    return found != rowByKey_.end() && found->first == key ? found->second : 0;
}

} // namespace fuselens::ui
