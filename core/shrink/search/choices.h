// What the search chooses among. It knows layers only as lists of options, each with a price and an estimated loss.
#pragma once

#include "core/model/targets/target.h"
#include "core/run/loaded_model.h"
#include "core/shrink/options.h"
#include "core/shrink/shrink_edit.h"

namespace fuselens {

class Reference;

struct Choice {
    struct Option {
        std::string name;
        /// Null if the layer stays as it is, and in a model that computes in float16.
        const Form* form = nullptr;
        std::int64_t bytes = 0;
        /// What the search saves: mostly bytes or mostly time.
        double price = 0;
        /// In any unit that adds up over the layers.
        double loss = 0;
    };

    std::vector<NodeId> nodes;
    /// The last leaves the layer as it is.
    std::vector<Option> options;
    /// The multiplications in one run, or 0.
    double work = 0;
};

/// For each choice, the index of an option.
using Picks = std::vector<std::size_t>;

/// One way to shrink a model: by forms for its layers, or by computing in float16.
class Lowering {
public:
    /// A loaded model that rounds more than the real one would on a CPU, and its further inputs.
    struct Simulation {
        const LoadedModel* model = nullptr;
        Feed switches;
    };

    virtual ~Lowering() = default;

    /// Fills in the losses of the options, unless they are known.
    virtual void estimateLosses(Reference& reference, const Progress& progress) = 0;
    /// At least one pick must lower its layer.
    virtual edits::Shrink editFor(const Picks& picks) const = 0;
    virtual Simulation simulationOf(const Picks& /*picks*/, const Reference& /*reference*/,
                                    const Progress& /*progress*/) {
        return {};
    }

    std::vector<Choice> choices;
    /// The nodes that are no choice, although they have weights or a lower form.
    std::vector<KeptNode> kept;
    bool hasLosses = false;
};

/// `idle` are the nodes that the samples give nothing to compute. These two report to the options' Progress.
std::unique_ptr<Lowering> layerLowering(const Model& model, const Target& target, const ShrinkOptions& options,
                                        const ShrinkSamples& samples, const std::set<NodeId>& idle);
std::unique_ptr<Lowering> float16Lowering(const Model& model, const ShrinkOptions& options,
                                          const ShrinkSamples& samples, const std::set<NodeId>& idle);

inline constexpr auto idleReason = "no set of inputs gives it anything to compute";

} // namespace fuselens
