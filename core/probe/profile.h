#pragma once

#include "core/compare/compare_models.h"

namespace fuselens {

/// Where one model, or each of two, spends its time on ONNX Runtime's CPU provider. All times are in seconds.
struct Profile {
    /// Of whole runs with ONNX Runtime's own optimisations on.
    struct Latency {
        double median = 0;
        double lowerQuartile = 0;
        double upperQuartile = 0;
        std::size_t runs = 0;

        /// "12.1 ms (half of 40 runs within 11.9 ms to 12.4 ms)".
        std::string text() const;
    };
    struct NodeTime {
        NodeId node;
        double seconds = 0;
    };

    Sizes sizes;
    /// One for each model. Their runs take turns.
    std::vector<Latency> latencies;
    /// The nodes of the last model, slowest first, with those optimisations off. Each has its median of six runs.
    std::vector<NodeTime> nodes;
    /// The operators without a CPU kernel, whose times mean nothing.
    std::vector<std::string> byDefinition;

    /// Throws Error if a model does not run.
    static Profile of(const std::vector<Model>& models, const ComparisonOptions& options = {});
    /// A few lines for people, with a name for each model.
    std::string summary(const std::vector<std::string>& names) const;
    double total() const;
};

/// Just the `latencies` of a profile.
std::vector<Profile::Latency> latenciesOf(const std::vector<Model>& models, const Feed& feed, const Progress& progress);

/// Sizes to try in turn. Those as in use come first: one sample of some length, or one token of a decoder. An image
/// stays small.
std::vector<Sizes> sizesInUse(const Model& model, const Sizes& fixed);

/// "12.1 ms".
std::string durationText(double seconds);

} // namespace fuselens
