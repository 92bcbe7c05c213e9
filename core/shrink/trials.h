// Measures the error of lowered versions of a model, as the lowest cosine between their results and the original's.
#pragma once

#include "core/run/loaded_model.h"
#include "core/shrink/forms/precision.h"

#include <set>

namespace fuselens {

/// The values on which the error is measured, with their exact results. An output that is a label, a map, a sequence or
/// always empty shows little of the error, so the floats that it is computed from are watched as well.
struct WatchedValues {
    /// Throws Error if the model does not run.
    static WatchedValues of(const Model& model, const RunSettings& samples);

    /// The values that are watched beside the outputs.
    std::vector<std::string> probes;
    /// For each set, the outputs and then the probes.
    std::vector<Outputs> expected;
    /// The outputs that are empty for every set of inputs.
    std::vector<std::string> emptyOutputs;
    /// The nodes with a float result that is empty for every set. Filled only if some output shows little of the error.
    std::set<NodeId> idle;
};

class PrecisionTrials {
public:
    /// Indices into the sets of inputs.
    using Sets = std::vector<std::size_t>;

    PrecisionTrials(const Model& model, const Precision& precision, const Ranges& ranges,
                    const std::vector<Layer>& layers, const RunSettings& samples, const WatchedValues& watched)
        : model_(model), precision_(precision), ranges_(ranges), layers_(layers), samples_(samples), watched_(watched) {
    }

    /// The lowest cosine with these layers lowered. It is fast, since one loaded model holds both forms of each layer.
    double withLowered(const std::vector<bool>& layers, const Sets& sets);
    /// The cosine for each set, from loading `lowered` and running it with the runtime's optimisations on.
    std::vector<double> deployed(const Model& lowered, const Sets& sets);

private:
    double cosineOf(const Outputs& got, std::size_t set) const;
    void loadBothForms();

    const Model& model_;
    const Precision& precision_;
    const Ranges& ranges_;
    const std::vector<Layer>& layers_;
    const RunSettings& samples_;
    const WatchedValues& watched_;
    const Progress progress_ = samples_.progress.as("Measuring the error");
    std::optional<LoadedModel> bothForms_;
    std::string switchesName_;
};

} // namespace fuselens
