// The search for the most that can be lowered within a budget of error. docs/shrinking.md describes it.
#pragma once

#include "core/edits/edit.h"
#include "core/model/targets/target.h"
#include "core/run/measures/latency.h"
#include "core/shrink/forms/precision.h"

namespace fuselens {

namespace edits {

/// Lowers nodes `to` the precision of this name. Without nodes, it takes all that have such a form.
struct Shrink {
    static constexpr auto key = "shrink";
    std::string to;
    std::vector<Place> nodes;
    /// By value, as in "[-1.5, 6]".
    Texts ranges;

    Fields fields() { return {{"to", &to}, {"nodes", &nodes}, {"ranges", &ranges}}; }
    std::string description() const {
        return formatted("Shrink {} to {}", nodes.empty() ? "all" : namesOrCount(nodes, "node"), printable(to));
    }
};
Claim apply(Model& model, const Shrink& edit);

} // namespace edits

struct ShrinkOptions {
    static constexpr double usualMinCosine = 0.99;

    /// The name of a Precision.
    std::string precision = "float16";
    /// What every output must keep, on every set of inputs.
    double minCosine = usualMinCosine;
    /// Empty for the whole model.
    std::vector<NodeId> nodes;
    /// Without runs there is no budget, and all is lowered.
    bool runs = true;
    /// The inputs, their sizes, and the progress.
    RunSettings run;
};

struct Shrinking {
    struct Kept {
        NodeId node;
        std::string reason;
        /// Of the error of all layers, each alone. Nothing if it is kept for another reason.
        std::optional<double> share;
    };
    struct Figures {
        std::uint64_t bytes = 0;
        std::optional<Latency> latency;
    };

    /// Throws Error if the model does not run.
    static Shrinking find(const Model& model, const Target& target, const ShrinkOptions& options);
    /// A few lines for people.
    std::string summary(const Model& model) const;
    /// Why the cosine says little about real use, or "".
    std::string weakness() const;

    const Precision* precision = nullptr;
    double minCosine = 0;
    /// Nothing if no node can be lowered within the budget.
    std::optional<Edit> edit;
    std::vector<NodeId> lowered;
    std::vector<Kept> kept;
    /// The lowest of any output, on the sets that were kept out of the search.
    std::optional<double> cosine;
    std::size_t searchedSets = 0;
    std::size_t heldOutSets = 0;
    /// Whether any input was generated, and whether all were.
    bool hasGeneratedInputs = false;
    bool lacksRealInputs = false;
    /// The outputs that no set gives an element.
    std::vector<std::string> emptyOutputs;
    /// The values that were measured in the place of those, and beside outputs that are no floats.
    std::vector<std::string> proxyValues;
    /// The bytes are those of the weights.
    Figures before;
    Figures after;
};

} // namespace fuselens
