#include "ui/document/finding_tree.h"

#include <algorithm>

namespace fuselens::ui {

FindingTree::FindingTree(const Survey& survey, const Counts& applied) {
    const auto groups = survey.groups();
    // A fusion that is switched off is not in the survey, so it does not count as unmatched and stays visible.
    std::set<const Fusion*> unmatched(std::from_range, survey.fusions());
    for (const auto group : groups)
        unmatched.erase(group.front()->key.fusion);
    std::erase_if(unmatched, [&](const Fusion* fusion) { return applied.contains(fusion->name); });
    std::map<Row::Kind, std::vector<const Fusion*>> under;
    for (const Fusion* fusion : survey.revision().registry->fusions())
        if (unmatched.contains(fusion))
            under[Row::Kind::Unmatched].push_back(fusion);
        else
            under[fusion->isMinor ? Row::Kind::Tidying : Row::Kind::Root].push_back(fusion);

    std::map<const Fusion*, int> fusionRows;
    const auto addFusions = [&](int parent) {
        for (const Fusion* fusion : under[branches_[parent].kind])
            fusionRows[fusion] = addBranch({.kind = Row::Kind::Fusion,
                                            .fusion = fusion,
                                            .parent = parent,
                                            .applied = applied.contains(fusion->name) ? applied.at(fusion->name) : 0});
    };
    addFusions(0);
    std::vector<int> folders;
    for (const Row::Kind kind : {Row::Kind::Tidying, Row::Kind::Unmatched})
        if (under.contains(kind))
            folders.push_back(addBranch({kind}));
    std::ranges::for_each(folders, addFusions);

    for (const auto group : groups) {
        const Fusion* fusion = group.front()->key.fusion;
        const int parent = fusionRows[fusion];
        if (group.front()->kind == Finding::Kind::Applicable) {
            branches_[parent].findings = group;
            groups_.push_back(parent);
        } else {
            Row& row = branches_[parent];
            if (group.front()->kind == Finding::Kind::Slower)
                row.slower += group.size();
            else
                (group.front()->rival.fusion ? row.alternatives : row.misses) += group.size();
            groups_.push_back(addBranch({Row::Kind::Reason, fusion, group, parent}));
        }
    }
}

FindingTree::Row FindingTree::child(int parent, int place) const {
    const Row& above = branches_[parent];
    if (place >= std::ssize(above.findings))
        return branches_[above.firstBranch + place - above.findings.size()];
    return {Row::Kind::Site, above.fusion, above.findings.subspan(place, 1), parent, place};
}

FindingTree::Row FindingTree::rowOf(const Finding& finding) const {
    const int parent = *std::ranges::partition_point(
        groups_, [&](int id) { return Finding::precedes(branches_[id].findings.back(), &finding); });
    const auto sites = branches_[parent].findings;
    return child(parent,
                 static_cast<int>(std::ranges::lower_bound(sites, &finding, Finding::precedes) - sites.begin()));
}

int FindingTree::addBranch(Row row) {
    Row& parent = branches_[row.parent];
    row.id = static_cast<int>(branches_.size());
    row.placeInParent = parent.childCount();
    if (parent.branchCount++ == 0)
        parent.firstBranch = row.id;
    return branches_.emplace_back(row).id;
}

} // namespace fuselens::ui
