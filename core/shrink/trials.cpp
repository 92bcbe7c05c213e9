#include "core/shrink/trials.h"

#include "core/edit/names.h"
#include "core/verify/closeness.h"
#include "core/verify/compare_models.h"

#include <algorithm>
#include <cmath>

namespace fuselens {

NarrowingTrials::NarrowingTrials(const Model& model, const Narrowing& how, const std::vector<Layer>& layers,
                                 const std::vector<Feed>& sets, const Progress& progress)
    : model_(model), how_(how), layers_(layers), sets_(sets), progress_(progress) {
    const TemporaryFolder folder;
    const Runnable exact = Runnable::inFile(model, folder.path() / "exact.onnx", {}, progress);
    for (Runtime runtime(ComparisonOptions().runtime); const Feed& feed : sets)
        wanted_.push_back(runtime.run(exact.model, feed, waiting_, RunMode::Plain, exact.needsReloading));
}

double NarrowingTrials::cosineOf(const Outputs& got, std::size_t set) const {
    double lowest = 1;
    for (const auto [want, own] : std::views::zip(wanted_[set], got)) {
        const auto [cosine, relativeError] = Closeness::of(want, own);
        // One number has no direction to lose, so its error counts as if it stood at a right angle.
        lowest = std::min({lowest, cosine, want.count() == 1 ? 1 / std::hypot(1, relativeError) : 1});
    }
    return lowest;
}

void NarrowingTrials::loadBothForms() {
    Transaction trial = Transaction::trialOn(model_);
    const Model& model = trial.model();
    switchesName_ = freeName(model, "narrow layers");
    const ValueId switches = trial.addInput(switchesName_, {ElementType::Bool, Shape{std::ssize(layers_)}});
    Narrowing how = how_;
    std::vector<NodeId> nodes;
    for (const auto [index, layer] : std::views::enumerate(layers_)) {
        const ValueId place =
            trial.addConstant(freeName(model, formatted("layer {}", index)), Tensor::of({index})->reshaped({}));
        const NodeId pick =
            trial.addNode({.op = "Gather", .inputs = {switches, place}, .graph = Model::mainGraph, .opset = 9},
                          {freeName(model, formatted("is narrow {}", index))});
        for (const NodeId id : layer)
            how.switches[nodes.emplace_back(id)] = model[pick].output(0);
    }
    how.apply(trial, nodes);
    bothForms_ = Runnable::inFile(model, folder_.path() / "both.onnx", {}, progress_);
    runtime_.emplace(ComparisonOptions().runtime);
}

double NarrowingTrials::withNarrow(const std::vector<bool>& layers, Sets sets) {
    if (!runtime_)
        loadBothForms();
    double lowest = 1;
    for (const std::size_t set : sets) {
        Feed feed = sets_[set];
        feed[switchesName_] = Tensor::of(ElementType::Bool, {std::ssize(layers)}, {std::from_range, layers});
        lowest = std::min(
            lowest,
            cosineOf(runtime_->run(bothForms_.model, feed, waiting_, RunMode::Plain, bothForms_.needsReloading), set));
    }
    return lowest;
}

std::vector<double> NarrowingTrials::deployed(const Model& narrowed) {
    const TemporaryFolder folder;
    const Runnable runnable = Runnable::inFile(narrowed, folder.path() / "narrow.onnx", {}, progress_);
    std::vector<double> cosines;
    for (Runtime runtime(ComparisonOptions().runtime); const Feed& feed : sets_)
        cosines.push_back(cosineOf(
            runtime.run(runnable.model, feed, waiting_, RunMode::Deployed, runnable.needsReloading), cosines.size()));
    return cosines;
}

} // namespace fuselens
