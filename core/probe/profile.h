// A Profile says where one model, or each of two, spends its time in the chosen runtime. Times are in seconds.
#pragma once

#include "core/run/measures/latency.h"

namespace fuselens {

struct Profile {
    struct NodeTime {
        NodeId node;
        double seconds = 0;
        /// The other nodes that the runtime has fused with this one. The time is that of all together.
        std::vector<NodeId> fused;
        /// The operator that they ran as. Without `fused` nodes, it is the node's own.
        std::string kernel;

        /// "Conv", or "FusedConv (3 nodes)".
        std::string what() const;
    };

    Sizes sizes;
    /// The inputs of the runs.
    Feed feed;
    /// One for each model. All times are taken with the runtime's own optimisations on.
    std::vector<Latency> latencies;
    /// The nodes of the last model, slowest first. One that did not run has no entry, and nor has one such as If, whose
    /// time is that of the nodes in its bodies. With `elsewhere`, the times add up to the model's median.
    std::vector<NodeTime> nodes;
    /// The time of kernels that belong to no node, such as the parts that a provider has compiled.
    double elsewhere = 0;
    /// The operators without a CPU kernel, whose times mean nothing.
    std::vector<std::string> byDefinition;
    /// "the CPU", or the name of another provider.
    std::string device;

    /// The latencies take about so many `seconds`. Throws Error if a model does not run.
    static Profile of(const std::vector<Model>& models, const RunSettings& settings = {}, double seconds = 3);
    /// The shape that each value of the last model, which is `model`, has in these runs. Where the sizes do not tell,
    /// the model runs once more; such a value in a body is left out.
    std::unordered_map<ValueId, Integers> shapesIn(const Model& model, const RunSettings& settings) const;
    /// A report for users. `names` has a name for each model.
    std::string summary(const std::vector<std::string>& names) const;
    double total() const { return latencies.back().median; }
};

} // namespace fuselens
