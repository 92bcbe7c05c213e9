#pragma once

#include "core/session/survey/survey.h"

namespace fuselens::ui {

/// A survey as the list of fusions shows it. Under each fusion are its applicable matches, then the reasons against
/// others, and under each reason its sites. The minor fusions are under one row, and all that have nothing to
/// show under another. Only the rows that have children are stored.
class FindingTree {
public:
    struct Row {
        enum class Kind { Root, Tidying, Unmatched, Fusion, Reason, Site };

        Kind kind = Kind::Root;
        const Fusion* fusion = nullptr;
        /// What choosing the row chooses. For a fusion, these are its applicable matches.
        std::span<const Finding* const> findings;
        int parent = 0;
        int placeInParent = 0;
        /// What `branch` and `child` take. The root's is 0, and a site has none.
        int id = 0;
        /// The children that are no sites have ids in a row.
        int firstBranch = 0;
        int branchCount = 0;
        /// How many of a fusion's findings are not applicable.
        std::size_t misses = 0;
        std::size_t applied = 0;

        int childCount() const { return kind == Kind::Site ? 0 : static_cast<int>(findings.size()) + branchCount; }
    };

    /// By the name of a fusion.
    using Counts = std::map<std::string, std::size_t>;

    FindingTree(const Survey& survey, const Counts& applied);

    const Row& branch(int id) const { return branches_[id]; }
    int branchCount() const { return static_cast<int>(branches_.size()); }
    Row child(int parent, int place) const;
    /// The rows of the fusions under this one, or else just itself.
    std::span<const Row> fusionsOf(const Row& row) const {
        return row.kind == Row::Kind::Tidying ? std::span(branches_).subspan(row.firstBranch, row.branchCount)
                                              : std::span(&row, 1);
    }
    Row rowOf(const Finding& finding) const;

private:
    int addBranch(Row row);

    std::vector<Row> branches_{1};
    /// The branches that have sites, in the order of the survey's list.
    std::vector<int> groups_;
};

} // namespace fuselens::ui
