#pragma once

#include "core/compare/subgraph_check.h"
#include "core/model/graph/order.h"

namespace fuselens {

/// The values of two models that are known to be equal.
class Equalities {
public:
    Equalities(const Model& first, const Model& second)
        : links_{Links(first.valueIdLimit()), Links(second.valueIdLimit())} {}

    void add(ValueId inFirst, ValueId inSecond);
    /// The value of the first model that stands for all that equal `id`, which is of the model `side`, 0 or 1. None if
    /// the other model has no such value.
    ValueId leaderOf(std::size_t side, ValueId id) const;
    bool holds(ValueId inFirst, ValueId inSecond) const {
        return leaderOf(0, inFirst) && leaderOf(0, inFirst) == leaderOf(1, inSecond);
    }

private:
    using Links = std::vector<ValueId>;

    mutable std::array<Links, 2> links_;
};

/// What computes a value in each of two models, back to values that are known to be equal.
class SubgraphPair {
public:
    struct Side {
        const Model& model;
        const Order order{model};
    };

    /// They go on through the leaders that are `opened`.
    SubgraphPair(const std::array<Side, 2>& sides, const Equalities& equalities, std::array<ValueId, 2> tips,
                 std::set<ValueId> opened = {});

    /// Producers first.
    const std::vector<NodeId>& nodes(std::size_t side) const { return cones_.at(side).nodes; }
    const std::vector<ValueId>& leaves(std::size_t side) const { return cones_.at(side).leaves; }
    /// Whether both can run alone: they are small, and without bodies, calls or attributes of a caller.
    bool canRun() const { return canRun_; }
    SubgraphCheck experiment(const std::vector<ConcreteSizes>& sizeSets) const;

private:
    struct Cone {
        std::vector<NodeId> nodes;
        std::vector<ValueId> leaves;
        /// The leaders of the leaves whose elements are read and not known.
        std::set<ValueId> data;
    };

    Cone grow(std::size_t side);
    bool isLeaf(std::size_t side, ValueId id, std::size_t nodesSoFar) const;
    ValueId latestUnshared() const;

    const std::array<Side, 2>& sides_;
    const Equalities& equalities_;
    std::array<ValueId, 2> tips_;
    /// The leaders of equal values that only one cone read, so that it had to go on through them.
    std::set<ValueId> opened_;
    std::array<Cone, 2> cones_;
    bool canRun_ = true;
};

} // namespace fuselens
