// ActualSizes says how large the values inside a model are in a typical run: on the user's inputs, or else at the
// realistic sizes that a profile takes. Inference gives most sizes. Those that depend on the data, such as the length
// of the sound that a speech model makes, come from one run of the model.
#pragma once

#include "core/run/samples/concrete_sizes.h"
#include "core/run/settings.h"

namespace fuselens {

class ActualSizes {
public:
    /// A model that is too large or fails to run gets the likeliest sizes, and only what inference finds from them.
    /// Sizes and inputs in `settings` that no longer fit the model are ignored.
    ActualSizes(const Model& model, const RunSettings& settings);

    /// The sizes of the model's dynamic axes.
    const Sizes& ofInputs() const { return inputs_; }
    /// These two give nothing if a size is not known. The model must have the facts of the one above.
    std::optional<Integers> of(const std::vector<Dim>& dims) const;
    std::optional<Integers> shapeOf(const Model& model, ValueId value) const;
    /// False for a branch that is not taken at these sizes.
    bool mayRun(const Model& model, GraphId graph) const { return inferred_.runs(model, graph) != false; }

private:
    void observe(const Model& model, const std::vector<Sizes>& candidates, const Feed& given,
                 const RunSettings& settings);
    void record(const Facts& facts, ValueId value, const Integers& shape);

    Sizes inputs_;
    ConcreteSizes inferred_;
    /// What the run has shown: sizes by the hash of a Dim and by the id of a symbol, and shapes of unknown rank.
    std::unordered_map<std::uint64_t, std::int64_t> dims_;
    std::unordered_map<std::uint64_t, std::int64_t> symbols_;
    std::unordered_map<ValueId, Integers> shapes_;
};

} // namespace fuselens
