// Lowers as much of a model to a smaller precision as a budget of error allows. docs/shrinking.md is the user's view.
//
// Trying every subset of layers is impossible, and a few layers usually cause most of the error. So if lowering all of
// them misses the budget, each is lowered alone and ranked by its error (1 - cosine) per gain. A binary search finds
// how many of the worst must stay in float32: if the worst 2 of 50 are too few and the worst 3 suffice, 47 are lowered.
// These trials switch layers at run time in one loaded model. The result is then run as it would be deployed, also on
// input sets that were held out, and more layers are kept until it meets the budget there too.
#pragma once

#include "core/edits/edit.h"
#include "core/model/targets/target.h"
#include "core/run/measures/latency.h"
#include "core/run/measures/quality.h"
#include "core/shrink/forms/precision.h"

namespace fuselens {

namespace edits {

/// The edit that a search yields. It lowers nodes to the precision named `to`; if `nodes` is empty, all that it can.
struct Shrink {
    static constexpr auto key = "shrink";
    std::string to;
    std::vector<Place> nodes;
    /// The calibrated range of each value, by name, as in "[-1.5, 6]".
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
    /// The cosine similarity to the original that every output must keep, on every set of inputs.
    double minCosine = usualMinCosine;
    /// The nodes that may be lowered. Empty for the whole model.
    std::vector<NodeId> nodes;
    /// If false, the error is not measured, and every layer is lowered.
    bool runs = true;
    RunSettings run;
};

/// The result of a search.
struct Shrinking {
    struct Kept {
        NodeId node;
        std::string reason;
        /// The layer's share of the summed errors of all layers. Empty if the node stays for a reason other than error.
        std::optional<double> share;
    };
    struct Figures {
        std::uint64_t bytes = 0;
        std::optional<Latency> latency;
    };

    /// Throws Error if the model does not run.
    static Shrinking find(const Model& model, const Target& target, const ShrinkOptions& options);
    /// The report that `fuselens shrink` prints, before the worst samples.
    std::string summary(const Model& model) const;
    /// Why the cosine says little about real use, or "".
    std::string weakness() const;

    const Precision* precision = nullptr;
    double minCosine = 0;
    /// Nothing if no node can be lowered within the budget.
    std::optional<Edit> edit;
    std::vector<NodeId> lowered;
    std::vector<Kept> kept;
    /// The lowest cosine of any output, on the held-out sets if there are any.
    std::optional<double> cosine;
    /// All measures of the outputs, on the same sets.
    std::optional<Quality> quality;
    std::size_t searchedSets = 0;
    std::size_t heldOutSets = 0;
    /// Whether any input was generated, and whether all were.
    bool hasGeneratedInputs = false;
    bool lacksRealInputs = false;
    /// The outputs that are empty for every set of inputs.
    std::vector<std::string> emptyOutputs;
    /// The inner values that were also measured, because an output is empty or not a float.
    std::vector<std::string> standIns;
    /// The size of the weights and the latency, before and after.
    Figures before;
    Figures after;
};

} // namespace fuselens
