#include "core/shrink/forms/offers.h"

#include "core/probe/support.h"

#include <algorithm>

namespace fuselens {

FormOffers::FormOffers(Model model, Target target, bool hasHalfScales, std::function<bool(const Layer&)> canCalibrate)
    : model_(std::move(model)), target_(std::move(target)), hasHalfScales_(hasHalfScales),
      canCalibrate_(std::move(canCalibrate)) {}

const Form* FormOffers::formIn(Form::Tier tier, const Layer& layer, const Progress& progress) {
    for (const Form& form : Form::all())
        if (form.tier == tier && obstacleTo(form, layer).empty() && !isSlow(form) && runs(form, layer, progress))
            return &form;
    return nullptr;
}

const Form* FormOffers::unmeasuredForm(const std::string& precision, const Layer& layer, const Progress& progress) {
    using enum Form::Tier;
    // Convolutions and recurrent layers often break in 4 bits, so they get those only after a measurement.
    const bool mayTakeFourBits = precision == "int4" && layer.hasOnly({Layer::Role::Product, Layer::Role::Table});
    for (const Form::Tier tier : {Int4, FastInt8, Int8Blocks, Int8Weights})
        if (const Form* form = tier != Int4 || mayTakeFourBits ? formIn(tier, layer, progress) : nullptr)
            return form;
    return nullptr;
}

std::string FormOffers::obstacleTo(const Form& form, const Layer& layer) const {
    if (form.takes && !form.takes(model_, layer))
        return formatted("{} is not for such a layer", form.name);
    if (form.grid.isCalibrated() && !canCalibrate_(layer))
        return formatted("{} needs real inputs to calibrate on", form.name);
    if (layer.has(Layer::Role::Table) && layer.width < 16)
        return "a table with such short rows holds settings, and not embeddings";
    if (form.bytesOf(layer, false) >= layer.stored->byteCount())
        return "its codes and scales would take more room than its weights";
    return "";
}

bool FormOffers::isSlow(const Form& form) const {
    // The target `onnx` has no kernels of its own, and stands for its host.
    const Target& runtime = target_.onlyStandard && target_.host ? *target_.host : target_;
    return !runtime.whySlow(form.slowAs).empty();
}

bool FormOffers::runs(const Form& form, const Layer& layer, const Progress& progress) {
    const Progress looking = progress.as("Choosing forms for the target");
    if (!unsupported_) {
        const Support support = Support::of(model_, target_, looking);
        unsupported_ = {support.count(false), support.count(true)};
        for (const Support::Group& group : support.groups)
            nodesOnHost_.insert_range(group.nodes);
    }
    std::set<std::string> readers;
    for (const auto [id, role] : layer.readers) {
        const Node& node = model_[id];
        const Facts& result = model_[node.output(0)].facts;
        readers.insert(formatted("{} {} {} {} {} {} {}", node.op, static_cast<int>(role), nodesOnHost_.contains(id),
                                 node.graph == Model::mainGraph, nameOf(result.type), result.rank().value_or(-1),
                                 result.sizes().has_value()));
    }
    const Grid grid = form.gridFor(layer);
    const auto [verdict, isNew] =
        verdicts_.try_emplace(formatted("{} {} {} {} {}", form.name, joined(readers, " "), nameOf(layer.stored->type),
                                        grid.block, layer.width % grid.blockIn(layer.width) == 0),
                              false);
    if (isNew) {
        Transaction trial = Transaction::trialOn(model_);
        std::vector<LayerWriter> writers{{trial, layer, RoundedLayer::blank(model_, layer, grid), hasHalfScales_}};
        form.write(writers);
        trial.settle();
        const Support support = Support::of(trial.model(), target_, looking);
        // New nodes may go to the host if the layer is there already.
        const bool isOnHost = nodesOnHost_.contains(layer.readers.front().node);
        verdict->second =
            support.count(false) <= (*unsupported_)[0] && (isOnHost || support.count(true) <= (*unsupported_)[1]);
    }
    return verdict->second;
}

} // namespace fuselens
