// The result of a search: the form of each layer, what the model then loses and gains, and the edit that makes it so.
#pragma once

#include "core/run/measures/latency.h"
#include "core/shrink/options.h"
#include "core/shrink/shrink_edit.h"

namespace fuselens {

struct Shrinking {
    /// A layer, or with `--to float16` a run of nodes.
    struct Part {
        std::vector<NodeId> nodes;
        /// The name of a Form, or of a type.
        std::string form;
        bool isLowered = false;
        std::int64_t bytesBefore = 0;
        std::int64_t bytes = 0;
        /// Its estimated share of the result's error.
        std::optional<double> share;
        /// Why it has no lower form, or "".
        std::string reason;
        /// Its estimated share of the error if all layers had their lowest form.
        double shareAtLowest = 0;
        /// What it can be pinned to without rounding anew. The last is the type that it has.
        std::vector<std::string> offered;
    };
    struct Figures {
        std::uint64_t weightBytes = 0;
        std::optional<Latency> latency;
    };

    std::vector<NodeId> lowered() const;
    /// The nodes that stay as they are, each with its reason.
    std::vector<KeptNode> kept() const;
    /// The lowest cosine of any output.
    std::optional<double> cosine() const;
    /// "12 layers in int4, 3 in int8-blocks, and 1 unchanged".
    std::string formsText() const;
    /// Just the commonest form, as in "12 of 16 layers in int4". Some layer must be lowered.
    std::string title() const;
    /// Why the figures say little about real use, or "".
    std::string weakness() const;
    /// The report that `fuselens shrink` prints, before the worst samples and the layers.
    std::string summary() const;

    std::string precision;
    /// Those that were stated, or else the usual ones.
    Budgets budgets;
    std::optional<std::uint64_t> maxBytes;
    /// False if no mix meets the budgets. A model that has the size already meets them without an edit.
    bool isMet = false;
    std::optional<Edit> edit;
    /// In topological order.
    std::vector<Part> parts;
    /// The nodes that stay for another reason than their error.
    std::vector<KeptNode> fixed;
    /// All measures of the outputs, on the held-out sets if there are any.
    std::optional<Quality> quality;
    std::size_t heldOutSets = 0;
    /// Whether any input was generated, and whether all were.
    bool hasGeneratedInputs = false;
    bool lacksRealInputs = false;
    /// The outputs that are empty for every set of inputs.
    std::vector<std::string> emptyOutputs;
    /// The inner values that were also measured, because an output is empty or not a float.
    std::vector<std::string> standIns;
    /// The size of an export. If the budgets are not met, that of the smallest mix that meets the others, or 0.
    std::uint64_t fileBytes = 0;
    Figures before;
    Figures after;
    /// If the latencies are those of a decoder's single token: how many came before it.
    std::int64_t timedAfterTokens = 0;
};

} // namespace fuselens
