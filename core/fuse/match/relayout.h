// Transposes go away when the nodes between them work with their axes in another order.
#pragma once

#include "core/fuse/match/rewrite.h"

#include <set>

namespace fuselens {

class Relayout {
public:
    /// Nodes next to this Transpose that can take another order, so that fewer Transposes are left and those move no
    /// more elements. Where several Transposes lead to the same nodes, only one has them.
    static std::optional<Relayout> around(const Model& model, NodeId transpose);

    /// The whole replacement, for a site at that Transpose.
    void apply(Rewrite& r) const;

private:
    enum class DynamicAxes { BothWays, AwayFromTranspose };
    struct Balance;
    class Builder;

    Relayout(const Model& model, Integers permutation, GraphId graph)
        : model_(&model), permutation_(std::move(permutation)), graph_(graph) {}

    bool canTurn(const Node& node) const;
    /// False if there are too many to take them all.
    bool grow(const Node& transpose, bool isExit, DynamicAxes dynamicAxes);
    /// For the Transpose that gives or reads a value of the region: what it does, if that is known.
    std::optional<Integers> turnOf(const Node* node) const;
    bool isInside(ValueId value) const { return nodes_.contains((*model_)[value].producer); }
    /// The inputs that change with the order.
    std::vector<ValueId> dataOf(const Node& node) const;
    /// Whether anything needs the value as it is, besides the region and, if `exceptTransposes`, Transposes.
    bool isNeededOutside(ValueId value, bool exceptTransposes) const;
    /// The Transpose of the value that gives just what the turned node would, or none.
    NodeId exitOf(ValueId value) const;
    bool feedsItself() const;
    Balance balance() const;

    const Model* model_;
    /// Makes each new value of the old one.
    Integers permutation_;
    GraphId graph_;
    std::set<NodeId> nodes_;
};

} // namespace fuselens
