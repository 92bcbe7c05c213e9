#pragma once

#include "core/model/graph/draft.h"

namespace fuselens {

/// What inference computes on small constants. Chains of it are the sites of `constant-fold`, which recipes name.
enum class ConstantEvaluation {
    ShapeArithmetic,
    /// Also comparisons, rounding and the like, for those who want the most sizes and match nothing.
    Everything,
};

/// Works out the facts of every result from those of the inputs and constants. What the file declares may be stale, so
/// its types are taken only where nothing else is known, and its ranks only for operators that we do not know.
/// `afterNode` may correct the facts of a node's results before its readers see them.
void inferFacts(Draft& model, ConstantEvaluation evaluation = ConstantEvaluation::ShapeArithmetic,
                const std::function<void(NodeId)>& afterNode = {});

/// The nodes whose results may change with the facts of `value`.
std::vector<NodeId> dependentsOf(const Model& model, ValueId value);

/// Like `inferFacts`, after some nodes were added or changed, or their inputs were. It follows their results only as
/// far as something changes, unless that reaches a function or an operator that nobody knows.
void updateFacts(Draft& model, const std::vector<NodeId>& changed);

} // namespace fuselens
