// Offers each layer its forms, rounded in advance. A form's loss is the error that it leaves in the layer's own result,
// times how much the outputs suffer from an error there.
#include "core/shrink/forms/offers.h"
#include "core/shrink/search/choices.h"
#include "core/shrink/search/sensitivity.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens {
namespace {

class LayerLowering final : public Lowering {
public:
    LayerLowering(const Model& model, const Target& target, const ShrinkOptions& options, const ShrinkSamples& samples,
                  const std::set<NodeId>& idle)
        : model_(model), precision_(options.precision), hasHalfScales_(options.precision.empty() || options.maxBytes),
          isJudgedByScores_(options.budgets.empty() || options.budgets.contains(Measure::Top1) ||
                            options.budgets.contains(Measure::Kl)),
          fingerprint_(samples.areReal ? samples.fingerprint() : "") {
        calibration_->samples = samples;
        FormOffers offers(model, target, hasHalfScales_, [&](const Layer& /*layer*/) { return samples.areReal; });
        const std::set<NodeId> chosen(std::from_range, options.nodes);
        const auto isChosen = [&](NodeId id) { return chosen.empty() || chosen.contains(id); };
        for (Layer& layer : layersOf(model, kept)) {
            CalibratedLayer& own = calibration_->layers.emplace_back(std::move(layer));
            if (std::ranges::any_of(own.layer.nodes(), isChosen))
                offerForms(own, offers, options, idle);
        }
        std::erase_if(kept, [&](const KeptNode& one) { return !isChosen(one.node); });
        calibrate(model, calibration_->layers, samples, options.run);
        for (const CalibratedLayer& own : calibration_->layers)
            addChoice(own);
        setPrices(options);
    }

    void estimateLosses(Reference& reference, const Progress& progress) override {
        if (std::exchange(hasLosses, true))
            return;
        std::vector<Disturbance> disturbances;
        double work = 0;
        for (const CalibratedLayer* own : layers_) {
            work += std::max(own->work, static_cast<double>(own->layer.stored->count()));
            if (const RoundedLayer* rounded = coarsestOf(*own))
                disturbances.emplace_back(&own->layer, rounded);
        }
        const std::vector<double> losses =
            lossesOf(disturbances, reference, isJudgedByScores_ && !reference.classScores.empty(), work, progress);
        // The loss if the error of a layer's result were as large as the result.
        std::map<const Layer*, double> sensitivities;
        double highest = 0;
        for (const auto [one, loss] : std::views::zip(disturbances, losses))
            if (const double own = loss * one.rounded->signal / one.rounded->weightError; std::isfinite(own))
                highest = std::max(highest, sensitivities[one.layer] = own + 1e-30);
        for (auto [choice, own] : std::views::zip(choices, layers_))
            for (Choice::Option& option : choice.options)
                if (const RoundedLayer* rounded = option.form ? &own->rounded.at(option.form) : nullptr;
                    rounded && rounded->signal > 0)
                    option.loss = sensitivities.try_emplace(&own->layer, highest + 1e-30).first->second *
                                  rounded->error() / rounded->signal;
    }

    edits::Shrink editFor(const Picks& picks) const override {
        edits::Shrink edit{.to = precision_,
                           .scales = hasHalfScales_ ? "float16" : "",
                           .samples = fingerprint_,
                           .calibration = calibration_};
        for (const auto [choice, pick, own] : std::views::zip(choices, picks, layers_))
            if (const Form* form = choice.options[pick].form) {
                edit.weights.push_back(Place::of(model_, own->layer.weights));
                edit.forms.push_back(form->name);
            }
        return edit;
    }

private:
    void keep(const Layer& layer, const std::string& reason) {
        for (const NodeId id : layer.nodes())
            kept.emplace_back(id, reason);
    }

    std::vector<const Form*> formsFor(const Layer& layer, FormOffers& offers, const ShrinkOptions& options) const {
        using enum Form::Tier;
        const auto formIn = [&](Form::Tier tier) { return offers.formIn(tier, layer, options.run.progress); };
        if (!options.runs)
            return {offers.unmeasuredForm(precision_, layer, options.run.progress)};
        const Form* fourBits = precision_ != "int8" ? formIn(Int4) : nullptr;
        if (options.aimsAtSpeed() && fourBits && fourBits->time == 1)
            fourBits = nullptr;
        const bool needsSpeedInInt8 = options.aimsAtSpeed() && !fourBits;
        const bool mayTakeFastInt8 = precision_ == "int8" || (precision_.empty() && !options.maxBytes);
        const Form* blocks = formIn(Int8Blocks);
        // Restored weights would often be the most exact for their size, but they are as slow as before.
        return {precision_ != "int8" && hasHalfScales_ ? formIn(CoarseInt4) : nullptr, fourBits,
                mayTakeFastInt8 || needsSpeedInInt8 ? formIn(FastInt8) : nullptr,      blocks,
                !blocks || needsSpeedInInt8 ? formIn(Int8Weights) : nullptr,           formIn(Float16Weights)};
    }

    void offerForms(CalibratedLayer& own, FormOffers& offers, const ShrinkOptions& options,
                    const std::set<NodeId>& idle) {
        const Layer& layer = own.layer;
        const bool isIdle = std::ranges::all_of(layer.nodes(), [&](NodeId id) { return idle.contains(id); });
        if (!isIdle)
            own.forms = formsFor(layer, offers, options);
        std::erase(own.forms, nullptr);
        for (const NodeId id : layer.nodes()) {
            const auto pin = options.pins.find(id);
            if (pin == options.pins.end() || pin->second == nameOf(layer.stored->type))
                continue;
            const Form& form = Form::named(pin->second);
            if (const std::string obstacle = offers.obstacleTo(form, layer); !obstacle.empty())
                throw Error("{} cannot be pinned: {}", quote(model_.label(id)), obstacle);
            if (!offers.runs(form, layer, options.run.progress))
                throw Error("{} cannot be pinned: the target does not run {}", quote(model_.label(id)), form.name);
            if (!std::ranges::contains(own.forms, &form))
                own.forms.push_back(&form);
        }
        if (!own.forms.empty())
            return;
        const std::string reason = isIdle ? idleReason : offers.obstacleTo(Form::named("int8-weights"), layer);
        keep(layer, reason.empty() ? "the target runs no lower form of it" : reason);
    }

    void addChoice(const CalibratedLayer& own) {
        Choice choice{.nodes = own.layer.nodes(), .work = own.work};
        for (const Form* form : own.forms)
            if (std::isfinite(own.rounded.at(form).error()))
                choice.options.push_back({form->name, form, form->bytesOf(own.layer, hasHalfScales_)});
        if (choice.options.empty()) {
            if (!own.forms.empty())
                keep(own.layer, "it has numbers that are not finite, or too large");
            return;
        }
        choice.options.push_back({nameOf(own.layer.stored->type), nullptr, own.layer.stored->byteCount()});
        choices.push_back(std::move(choice));
        layers_.push_back(&own);
    }

    /// A price is bytes, plus the layer's time at a rate that depends on the aim. At a rate of 1, the time of the whole
    /// model would be worth as much as its size.
    void setPrices(const ShrinkOptions& options) {
        double rate = options.aimsAtSpeed() ? 4 : 0.02;
        double bytes = 0;
        double work = 1;
        for (const Choice& choice : choices) {
            bytes += static_cast<double>(choice.options.back().bytes);
            work += choice.work;
        }
        if (options.maxBytes)
            rate = 0;
        for (auto [choice, own] : std::views::zip(choices, layers_)) {
            // A layer that was not observed is taken to work in proportion to its size.
            const double size =
                own->layer.hasOnly({Layer::Role::Table}) ? 0 : static_cast<double>(choice.options.back().bytes);
            const double time = choice.work > 0 ? bytes * choice.work / work : size;
            for (Choice::Option& option : choice.options)
                option.price = static_cast<double>(option.bytes) + rate * time * (option.form ? option.form->time : 1);
        }
    }

    /// The rounding that moves the weights the most, or null if none moves them enough to measure.
    static const RoundedLayer* coarsestOf(const CalibratedLayer& own) {
        const RoundedLayer* coarsest = nullptr;
        for (const RoundedLayer& rounded : std::views::values(own.rounded))
            if (rounded.codes && rounded.weightError > (coarsest ? coarsest->weightError : 1e-9 * rounded.signal))
                coarsest = &rounded;
        return coarsest;
    }

    const Model model_;
    const std::string precision_;
    /// A precision that is asked for by name brings in no other, unless there is a size to meet.
    const bool hasHalfScales_;
    const bool isJudgedByScores_;
    const std::string fingerprint_;
    const std::shared_ptr<Calibration> calibration_ = std::make_shared<Calibration>();
    /// The layer of each choice.
    std::vector<const CalibratedLayer*> layers_;
};

} // namespace

std::unique_ptr<Lowering> layerLowering(const Model& model, const Target& target, const ShrinkOptions& options,
                                        const ShrinkSamples& samples, const std::set<NodeId>& idle) {
    return std::make_unique<LayerLowering>(model, target, options, samples, idle);
}

} // namespace fuselens
