// Arranges the findings of a survey as the tree that the list of fusions shows:
//
//     gelu                      Fusion
//         1. layer.0            Site: an applicable match
//         Near miss: …          Reason, with a Site for each finding that shares it
//         Alternative to …      Reason, with a Site for each match that yields to that fusion
//     tidying                   Tidying, with a Fusion for each minor fusion
//     9 fusions find nothing    Unmatched, with a Fusion for each of those
//
// A model may have thousands of sites, so they are made on demand. Only the other rows, the branches, are stored.
#pragma once

#include "core/session/survey/survey.h"

namespace fuselens::ui {

class FindingTree {
public:
    struct Row {
        enum class Kind { Root, Tidying, Unmatched, Fusion, Reason, Site };

        Kind kind = Kind::Root;
        const Fusion* fusion = nullptr;
        /// The findings that a click on the row selects. For a fusion, these are its applicable matches.
        std::span<const Finding* const> findings;
        int parent = 0;
        int placeInParent = 0;
        /// The id to pass to `branch` and `child`. The root's is 0, and a site has none.
        int id = 0;
        /// The children that are branches have consecutive ids, starting here.
        int firstBranch = 0;
        int branchCount = 0;
        /// How many of a fusion's findings are alternatives, how many are slower, and how many are not applicable.
        std::size_t alternatives = 0;
        std::size_t slower = 0;
        std::size_t misses = 0;
        std::size_t applied = 0;

        int childCount() const { return kind == Kind::Site ? 0 : static_cast<int>(findings.size()) + branchCount; }
    };

    /// Maps the name of a fusion to the number of its matches that have been applied.
    using Counts = std::map<std::string, std::size_t>;

    FindingTree(const Survey& survey, const Counts& applied);

    const Row& branch(int id) const { return branches_[id]; }
    int branchCount() const { return static_cast<int>(branches_.size()); }
    Row child(int parent, int place) const;
    /// For the Tidying row, the fusions under it. For any other row, just that row.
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
