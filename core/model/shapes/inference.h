// Type and shape inference for a whole model, from scratch or incrementally after an edit.
//
// Nodes are visited in topological order, and each operator's shape rule gives the facts of its outputs. Small integer
// tensors are evaluated symbolically, so Shape → Gather → Concat → Reshape yields a shape such as [batch, seq, 12, 64].
// Where control flow meets, only what holds on every path is kept: the branches of an If and the calls of a function
// are joined, so [2, 3] and [2, 5] give [2, ?], and the state of a Loop is widened to a fixed point. After an edit, a
// worklist ordered by position infers the changed nodes again, and goes on to their readers only where facts changed.
#pragma once

#include "core/model/graph/draft.h"

namespace fuselens {

/// Which constants inference evaluates. This decides where `constant-fold` matches, and recipes name those matches.
enum class ConstantEvaluation {
    ShapeArithmetic,
    /// Also comparisons, rounding and the like, for callers that want as many sizes as possible and match no fusions.
    Everything,
};

/// Works out the facts of every result from those of the inputs and constants. What the file declares may be stale, so
/// its types are taken only where nothing else is known, and its ranks only for operators that we do not know.
/// `afterNode` may correct the facts of a node's results before its readers see them.
void inferFacts(Draft& model, ConstantEvaluation evaluation = ConstantEvaluation::ShapeArithmetic,
                const std::function<void(NodeId)>& afterNode = {});

/// The nodes whose results may change with the facts of `value`.
std::vector<NodeId> dependentsOf(const Model& model, ValueId value);

/// Updates the facts after some nodes, or their inputs, were added or changed. Falls back to `inferFacts` if the change
/// reaches a local function or an unknown operator.
void updateFacts(Draft& model, const std::vector<NodeId>& changed);

} // namespace fuselens
