// Maps the kernels of a runtime's optimised graph back to the nodes of the model. The runtime may have fused several
// nodes into one kernel, expanded one node into several, added kernels that convert or copy, and folded nodes away.
//
// The model that it loaded was named by marks (node_marks.h). A kernel belongs to the node that is marked in its name,
// or else to the one whose result it gives, or else to that of a kernel that reads it. A node without a kernel, whose
// result is gone from the graph, has been fused into a neighbour.
#pragma once

#include "core/model/graph/model.h"
#include "core/run/runtime/execution.h"

#include <unordered_map>

namespace fuselens {

/// A model with its local functions inlined, so that each call has nodes of its own to mark.
class InlinedModel {
public:
    explicit InlinedModel(const Model& original);

    const Model& model() const { return model_; }
    /// The node of the original that `id` is, or is a copy of. None for a node that inlining has added.
    NodeId originalOf(NodeId id) const;

private:
    Model model_;
    std::size_t originalLimit_;
    std::unordered_map<NodeId, NodeId> originals_;
};

struct KernelMap {
    /// Nodes that run as one.
    struct Group {
        /// The one that does most of the work, such as the Conv before an activation, comes first.
        std::vector<NodeId> nodes;
        /// The operator that they run as.
        std::string op;
    };

    static KernelMap of(const Model& model, const std::vector<Execution::Kernel>& kernels);

    std::vector<Group> groups;
    /// For each kernel, the index of its group. Empty for a kernel that no node accounts for.
    std::vector<std::optional<std::size_t>> groupOfKernel;
};

/// The kernels of the execution. If its graph is unknown, they are made from its events, and have no values.
std::vector<Execution::Kernel> kernelsOf(const Execution& execution);

} // namespace fuselens
