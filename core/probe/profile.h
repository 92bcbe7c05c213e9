// A Profile says where one model, or each of two, spends its time on ONNX Runtime's CPU provider. Times are in seconds.
#pragma once

#include "core/run/measures/latency.h"

namespace fuselens {

struct Profile {
    struct NodeTime {
        NodeId node;
        double seconds = 0;
    };

    Sizes sizes;
    /// One for each model, with ONNX Runtime's own optimisations on.
    std::vector<Latency> latencies;
    /// The nodes of the last model, slowest first, with those optimisations off. Each has its median of six runs.
    std::vector<NodeTime> nodes;
    /// The operators without a CPU kernel, whose times mean nothing.
    std::vector<std::string> byDefinition;
    /// "the CPU", or the name of another provider.
    std::string device;

    /// Throws Error if a model does not run.
    static Profile of(const std::vector<Model>& models, const RunSettings& settings = {});
    /// A report for users. `names` has a name for each model.
    std::string summary(const std::vector<std::string>& names) const;
    double total() const;
};

} // namespace fuselens
