#pragma once

#include "core/session/survey/survey.h"

namespace fuselens {

/// Brings a survey up to date from the values that need a new look. Each stage tells the next what it has changed.
class Survey::Update {
public:
    Update(Survey& survey, const Progress& progress);

    /// Returns the nodes whose findings have changed.
    std::vector<NodeId> run(const std::vector<ValueId>& stale);

private:
    /// What matches at one value, and what was read to find that out.
    struct Look {
        std::vector<Results::Found> matches;
        std::vector<Piece> read;
    };

    // The stages, in order.
    void findMatches(const std::vector<ValueId>& stale);
    void chooseMatches();
    void findMisses();
    void chooseMisses();
    std::vector<NodeId> list();

    Look lookAt(ValueId value, Finder& finder);
    void enter(ValueId value, Look look);
    /// The fusions whose pattern may end in the node that gives the value.
    const std::vector<const Fusion*>& fusionsEndingAt(ValueId value);
    /// Whether the node is in a match that is shown, other than tidying.
    bool isTaken(NodeId node) const;
    std::vector<ValueId> resultsOf(const std::vector<NodeId>& nodes) const;
    /// Enters the value in `involved`, or takes it out.
    void involve(ValueId value, bool isIn);
    void forgetMisses(ValueId value);
    int rankOf(const Fusion* fusion) const { return ranks_.at(fusion); }

    Survey& survey_;
    Knowledge& known_;
    const Progress& progress_;
    const Model& model_;
    ReadLog log_;
    /// All that fusions read goes through this.
    const Model watched_ = model_.loggingTo(&log_);
    std::unordered_map<const Fusion*, int> ranks_;
    std::unordered_map<std::string, std::vector<const Fusion*>> fusionsByOperator_;

    /// The values whose results have changed.
    std::vector<ValueId> changed_;
    /// The nodes that have other matches, and those that may have been taken or set free.
    std::vector<NodeId> rematched_;
    std::vector<NodeId> retaken_;
    /// The hallmarks of the attempts that have come or gone.
    std::vector<NodeId> contested_;
};

} // namespace fuselens
