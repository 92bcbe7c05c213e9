#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens {

/// How one node works on transposed inputs. Each `order` is the permutation that those have had.
struct TransposedNode {
    static bool isPossible(const Model& model, const Node& node, std::size_t rank);
    /// The inputs that are to be transposed. Single numbers are not.
    static std::vector<std::size_t> dataInputs(const Model& model, const Node& node);
    /// If so, its results come out transposed alike.
    static bool keepsRank(const Model& model, const Node& node);
    /// Otherwise, they come out like this.
    static Integers orderAfterReduction(const Model& model, const Node& node, const Integers& order);
    /// How much longer it takes on so many elements, as the number that a Transpose moves in that time.
    static double addedWork(const Node& node, const Integers& order, double elements);

    static TensorPtr constant(const Model& model, const TensorPtr& tensor, const Integers& order);
    /// `sketch` has the transposed inputs.
    static Operand make(Rewrite& r, const Node& node, Sketch sketch, const Integers& order);
};

} // namespace fuselens
