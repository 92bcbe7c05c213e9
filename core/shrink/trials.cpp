#include "core/shrink/trials.h"

#include "core/model/transaction/names.h"
#include "core/run/measures/closeness.h"

#include <algorithm>

namespace fuselens {

double PrecisionTrials::cosineOf(const Outputs& got, std::size_t set) const {
    Closeness worst;
    for (const auto [want, own] : std::views::zip(watched_.wanted[set], got))
        if (want.type != ElementType::Unknown)
            worst.merge(Closeness::of(want, own));
    return worst.cosine;
}

void PrecisionTrials::loadBothForms() {
    Transaction trial = Transaction::trialOn(model_);
    const Model& model = trial.model();
    switchesName_ = freeName(model, "narrow layers");
    const ValueId switches = trial.addInput(switchesName_, {ElementType::Bool, Shape{std::ssize(layers_)}});
    Quantization how{.ranges = ranges_};
    for (const auto [index, layer] : std::views::enumerate(layers_)) {
        const ValueId place =
            trial.addConstant(freeName(model, formatted("layer {}", index)), Tensor::of({index})->reshaped({}));
        const NodeId pick =
            trial.addNode({.op = "Gather", .inputs = {switches, place}, .graph = Model::mainGraph, .opset = 9},
                          {freeName(model, formatted("is narrow {}", index))});
        for (const NodeId id : layer)
            how.switches[how.nodes.emplace_back(id)] = model[pick].output(0);
    }
    precision_.apply(trial, how);
    bothForms_.emplace(model, samples_, watched_.probes);
}

double PrecisionTrials::withLowered(const std::vector<bool>& layers, const Sets& sets) {
    if (!bothForms_)
        loadBothForms();
    double lowest = 1;
    for (const std::size_t set : sets) {
        Feed feed = samples_.inputs[set];
        feed[switchesName_] = Tensor::of(ElementType::Bool, {std::ssize(layers)}, {std::from_range, layers});
        lowest = std::min(lowest, cosineOf(bothForms_->run(feed, progress_), set));
    }
    return lowest;
}

std::vector<double> PrecisionTrials::deployed(const Model& lowered, const Sets& sets) {
    std::vector<double> cosines;
    for (const LoadedModel loaded(lowered, samples_, watched_.probes); const std::size_t set : sets)
        cosines.push_back(cosineOf(loaded.run(samples_.inputs[set], progress_, RunMode::Deployed), set));
    return cosines;
}

} // namespace fuselens
