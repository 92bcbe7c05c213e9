#pragma once

#include "core/run/loaded_model.h"
#include "core/shrink/forms/precision.h"

#include <set>

namespace fuselens {

/// What the error of a lowered model is measured on, and the exact results to measure it against. An output that is a
/// label, a map or a sequence, or that is always empty, shows little or nothing, so the floats that it is made from are
/// watched as well.
struct WatchedValues {
    /// Throws Error if the model does not run.
    static WatchedValues of(const Model& model, const RunSettings& samples);

    /// The values that are watched beside the outputs.
    std::vector<std::string> probes;
    /// For each set, the outputs and then the probes.
    std::vector<Outputs> expected;
    /// The outputs that no set gives an element.
    std::vector<std::string> emptyOutputs;
    /// The nodes whose results no set gives one.
    std::set<NodeId> idle;
};

/// Measures narrow forms of a model against it. Each figure is the lowest cosine of what is watched, on some of the
/// sets.
class PrecisionTrials {
public:
    /// Sets by their index.
    using Sets = std::vector<std::size_t>;

    PrecisionTrials(const Model& model, const Precision& precision, const Ranges& ranges,
                    const std::vector<Layer>& layers, const RunSettings& samples, const WatchedValues& watched)
        : model_(model), precision_(precision), ranges_(ranges), layers_(layers), samples_(samples), watched_(watched) {
    }

    /// Quick, through one model that holds both forms of each layer.
    double withLowered(const std::vector<bool>& layers, const Sets& sets);
    /// For each of the sets, through the model as it would be deployed.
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
