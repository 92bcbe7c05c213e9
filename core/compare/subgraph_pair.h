#pragma once

#include "core/compare/subgraph_check.h"
#include "core/model/graph/order.h"

namespace fuselens {

/// The values of two models that are known to be equal.
class Equalities {
public:
    Equalities(const Model& first, const Model& second)
        : parents_{Parents(first.valueIdLimit()), Parents(second.valueIdLimit())} {}

    void add(ValueId inFirst, ValueId inSecond);
    /// The value of the first model that stands for all that equal `id`, which is of the model `side`, 0 or 1. None if
    /// the other model has no such value.
    ValueId leaderOf(std::size_t side, ValueId id) const;
    bool holds(ValueId inFirst, ValueId inSecond) const {
        return leaderOf(0, inFirst) && leaderOf(0, inFirst) == leaderOf(1, inSecond);
    }

private:
    using Parents = std::vector<ValueId>;

    mutable std::array<Parents, 2> parents_;
};

/// What computes a value in each of two models, back to values that are known to be equal.
class SubgraphPair {
public:
    struct Side {
        const Model& model;
        const Order order{model};
    };

    /// They go on through the leaders that are `expanded`.
    SubgraphPair(const std::array<Side, 2>& sides, const Equalities& equalities, std::array<ValueId, 2> results,
                 std::set<ValueId> expanded = {});

    /// Producers first.
    const std::vector<NodeId>& nodes(std::size_t side) const { return subgraphs_.at(side).nodes; }
    const std::vector<ValueId>& leaves(std::size_t side) const { return subgraphs_.at(side).leaves; }
    /// Whether both can run alone: they are small, and without bodies, calls or attributes of a caller.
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
    /// The leaders of equal values that only one cone read, so that it had to go on through them.
    std::set<ValueId> expanded_;
    std::array<Subgraph, 2> subgraphs_;
    bool canRun_ = true;
};

} // namespace fuselens
