// To run each difference between two models on its own (audit.h), these classes track which values of the two are
// known to be equal, and cut out the subgraphs between such values.
#pragma once

#include "core/compare/subgraph_check.h"
#include "core/model/graph/order.h"

namespace fuselens {

/// A union-find over the values of two models that are known to be equal.
class Equalities {
public:
    Equalities(const Model& first, const Model& second)
        : parents_{Parents(first.valueIdLimit()), Parents(second.valueIdLimit())} {}

    void add(ValueId inFirst, ValueId inSecond);
    /// The leader of the set that holds `id`, a value of model `side` (0 or 1). A leader is always a value of the first
    /// model. None if `id` is not known to equal any value of the other model.
    ValueId leaderOf(std::size_t side, ValueId id) const;
    bool holds(ValueId inFirst, ValueId inSecond) const {
        return leaderOf(0, inFirst) && leaderOf(0, inFirst) == leaderOf(1, inSecond);
    }

private:
    using Parents = std::vector<ValueId>;

    mutable std::array<Parents, 2> parents_;
};

/// The nodes that compute one value in each of two models, back to leaves that are known to be equal. If only one side
/// reads a leaf, both sides are extended past it, so that they start from the same inputs.
class SubgraphPair {
public:
    struct Side {
        const Model& model;
        const Order order{model};
    };

    /// Both subgraphs extend past the leaders in `expanded`, although those are known to be equal.
    SubgraphPair(const std::array<Side, 2>& sides, const Equalities& equalities, std::array<ValueId, 2> results,
                 std::set<ValueId> expanded = {});

    /// In topological order.
    const std::vector<NodeId>& nodes(std::size_t side) const { return subgraphs_.at(side).nodes; }
    const std::vector<ValueId>& leaves(std::size_t side) const { return subgraphs_.at(side).leaves; }
    /// Whether both subgraphs can run alone: they are small, and have no bodies, calls or attribute references.
    bool canRun() const { return canRun_; }
    SubgraphCheck makeCheck(const std::vector<ConcreteSizes>& sizeSets) const;

private:
    struct Subgraph {
        std::vector<NodeId> nodes;
        std::vector<ValueId> leaves;
        /// The leaders of the leaves whose elements are read and not known.
        std::set<ValueId> dataLeaders;
    };

    Subgraph collect(std::size_t side);
    bool isLeaf(std::size_t side, ValueId id, std::size_t nodesSoFar) const;
    ValueId latestUnshared() const;

    const std::array<Side, 2>& sides_;
    const Equalities& equalities_;
    std::array<ValueId, 2> results_;
    /// The leaders that do not count as leaves.
    std::set<ValueId> expanded_;
    std::array<Subgraph, 2> subgraphs_;
    bool canRun_ = true;
};

} // namespace fuselens
