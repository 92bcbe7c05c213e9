// A Survey lists where some fusions match in one revision, and where they nearly do. It is updated incrementally.
#pragma once

#include "core/fuse/match/search.h"
#include "core/session/survey/finding.h"
#include "core/session/survey/read_sets.h"

namespace fuselens {

class Survey {
public:
    /// `fusions` must come from the revision's registry. With an `earlier` survey, only values whose read sets changed
    /// are matched again. The two then share an index, so surveys that build on each other must be made one at a time.
    Survey(Revision revision, std::vector<const Fusion*> fusions, const Survey* earlier = nullptr,
           const Progress& progress = {});

    const Revision& revision() const { return revision_; }
    const std::vector<const Fusion*>& fusions() const { return fusions_; }

    // Findings live as long as the survey. Near misses have no remedies yet.
    /// All findings, sorted by fusion (minor ones last), then by kind (applicable ones first), then by group.
    const std::vector<const Finding*>& listed() const { return known_.listed; }
    /// Copies of the listed findings.
    std::vector<Finding> findings() const;
    /// The list, split into consecutive groups.
    std::vector<std::span<const Finding* const>> groups() const;
    std::span<const Finding* const> applicable(const Fusion* fusion) const;
    /// Null if there is none.
    const Finding* find(MatchKey key) const;
    /// The findings that contain the node, in the order of the list.
    std::vector<const Finding*> at(NodeId node) const;
    /// The matches that Apply all passes over in favour of this one.
    std::vector<const Finding*> alternativesTo(const Finding& finding) const;
    /// Numbers the fusions other than minor ones from 0, in the order in which they first had a finding. A survey keeps
    /// the numbers of the `earlier` one, so they suit the choice of colours. Empty for a fusion that never had one.
    std::optional<std::size_t> numberOf(const Fusion& fusion) const;
    /// The nodes whose findings may differ from the earlier survey's. Empty if this survey was made from scratch.
    const std::optional<std::vector<NodeId>>& changedNodes() const { return changedNodes_; }

private:
    class Update;

    /// The matches and near misses that end at one value.
    struct Results {
        struct Found {
            MatchPtr match;
            std::optional<MatchPlace> exclusion;
            /// Whether no larger match hides it.
            bool isShown = false;
            /// For a shown match, the one that Apply all takes instead, if there is one.
            MatchKey rival;

            bool isPassedOver() const { return match->isPassedOver() || exclusion; }
        };
        struct Missed {
            AttemptPtr attempt;
            /// Whether none of its hallmark nodes belongs to a shown match or to a closer attempt.
            bool isShown = false;
        };

        std::vector<Found> matches;
        /// Near misses are sought only where there is no match. Empty if they have not been sought.
        std::optional<std::vector<Missed>> misses;
        std::vector<std::shared_ptr<const Finding>> findings;
    };

    /// What one survey takes over from another.
    struct Knowledge {
        Finder finder;
        ReadSets readSets;
        Arena<ValueId, Results> results;
        /// For each node, the values at which a match or an attempt with that node ends.
        Arena<NodeId, std::vector<ValueId>> involved;
        std::vector<const Finding*> listed;
    };

    /// The values to match again. Empty if starting from scratch is necessary, or quicker.
    std::optional<std::vector<ValueId>> staleSince(const Survey& earlier) const;
    void numberFusions(const Survey* earlier);

    Revision revision_;
    std::vector<const Fusion*> fusions_;
    Knowledge known_;
    std::optional<std::vector<NodeId>> changedNodes_;
    /// The name of the fusion that has each number.
    std::vector<std::string> numbered_;
};

/// The findings of a new survey, with all remedies.
std::vector<Finding> survey(const Revision& revision, const std::vector<const Fusion*>& fusions,
                            const Progress& progress = {});

/// The steps that apply the applicable matches of these fusions. So that they can be replayed on any export, they name
/// no node, unless going on to all further matches would rule out one that Apply all takes earlier.
std::vector<Step> stepsApplying(const Survey& survey, const std::vector<const Fusion*>& fusions,
                                const Progress& progress = {});

/// A sentence on the other applicable findings that applying `matches` would rule out, or "".
std::string ruledOutText(const Survey& survey, const std::vector<MatchKey>& matches);

/// Why one fusion does or does not match at a node.
struct FusionVerdict {
    const Fusion* fusion = nullptr;
    std::string sentence;
};

/// For each fusion of the survey, closest first: whether the node is in one of its matches, and if not, why.
std::vector<FusionVerdict> whyNotHere(const Survey& survey, NodeId node);

} // namespace fuselens
