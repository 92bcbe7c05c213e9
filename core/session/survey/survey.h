#pragma once

#include "core/fuse/match/search.h"
#include "core/session/survey/finding.h"
#include "core/session/survey/read_sets.h"

namespace fuselens {

/// All that some fusions have to say about one revision: where they match, and where they nearly do.
class Survey {
public:
    /// `fusions` are of the revision's registry. With an `earlier` survey, it looks again only where something that it
    /// read has changed. The two then share an index, so surveys that build on each other are made one at a time.
    Survey(Revision revision, std::vector<const Fusion*> fusions, const Survey* earlier = nullptr,
           const Progress& progress = {});

    const Revision& revision() const { return revision_; }
    const std::vector<const Fusion*>& fusions() const { return fusions_; }

    // Findings live as long as the survey. Near misses have no remedies yet.
    /// By fusion with the minor ones last, then applicable ones first, then by group.
    const std::vector<const Finding*>& listed() const { return known_.listed; }
    /// Copies of those.
    std::vector<Finding> findings() const;
    /// The runs of the list that share a group.
    std::vector<std::span<const Finding* const>> groups() const;
    std::span<const Finding* const> applicable(const Fusion* fusion) const;
    /// Null if there is none.
    const Finding* find(MatchKey key) const;
    std::size_t indexOf(const Finding& finding) const;
    /// Those that have the node, in the order of the list.
    std::vector<const Finding*> at(NodeId node) const;
    /// The nodes whose findings may differ from those of the earlier survey. Nothing if that was of no use.
    const std::optional<std::vector<NodeId>>& changedNodes() const { return changedNodes_; }

private:
    class Update;

    /// What ends at one value.
    struct Results {
        struct Found {
            MatchPtr match;
            std::optional<MatchPlace> exclusion;
            /// Whether no larger match hides it.
            bool isShown = false;
        };
        struct Missed {
            AttemptPtr attempt;
            /// Whether no match and no closer attempt has one of its hallmarks.
            bool isShown = false;
        };

        std::vector<Found> matches;
        /// They are looked for only where no match is.
        std::optional<std::vector<Missed>> misses;
        std::vector<std::shared_ptr<const Finding>> findings;
    };

    /// What one survey takes over from another.
    struct Knowledge {
        Finder finder;
        ReadSets readSets;
        Arena<ValueId, Results> results;
        /// The values at which a match or an attempt with this node ends.
        Arena<NodeId, std::vector<ValueId>> involved;
        std::vector<const Finding*> listed;
    };

    /// The values that need a new look. Nothing if starting anew is right, or quicker.
    std::optional<std::vector<ValueId>> staleSince(const Survey& earlier) const;

    Revision revision_;
    std::vector<const Fusion*> fusions_;
    Knowledge known_;
    std::optional<std::vector<NodeId>> changedNodes_;
};

/// The findings of a new survey, with all remedies.
std::vector<Finding> survey(const Revision& revision, const std::vector<const Fusion*>& fusions,
                            const Progress& progress = {});

/// Says which other applicable findings could no longer be applied after `matches`. Empty if there are none.
std::string lossText(const Survey& survey, const std::vector<MatchKey>& matches);

/// What one fusion has to say about one node.
struct Reply {
    const Fusion* fusion = nullptr;
    std::string sentence;
};

/// For each fusion of the survey, closest first: that the node is in one of its matches, or why not.
std::vector<Reply> whyNotHere(const Survey& survey, NodeId node);

} // namespace fuselens
