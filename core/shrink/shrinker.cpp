#include "core/shrink/shrinker.h"

#include "core/base/progress_parts.h"
#include "core/edits/conversions.h"
#include "core/edits/traces.h"
#include "core/shrink/search/budgets.h"
#include "core/shrink/search/slower_layers.h"
#include "core/shrink/tied_weights.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens {
namespace {

/// Timing loads the whole source, which nothing else here does.
constexpr std::uint64_t largestTimed = 1'500'000'000;
/// With fewer multiplications, a run shows the runtime's overhead and not the layers.
constexpr double leastWorkTimed = 5e6;
/// A model must take at most this share of another's time to count as faster.
constexpr double clearlyFaster = 0.97;
/// A model that takes at most this share of its old time has no slower layers to speak of.
constexpr double fastEnough = 0.8;
/// This many held-out samples settle a mean, so the searched sets need not be run too.
constexpr std::size_t plentyOfSamples = 1000;

} // namespace

Shrinker::Shrinker(Model model, Target target, ShrinkOptions options)
    : model_(std::move(model)), target_(std::move(target)), options_(std::move(options)) {}

void Shrinker::prepare(const Progress& progress) {
    ShrinkOptions options = options_;
    options.run.progress = partOf(progress, 0, 0.02);
    const bool isFloat16 = options.precision == "float16";
    const bool needsSamples = options.runs || (!isFloat16 && !options.run.inputs.empty());
    const ShrinkSamples samples = needsSamples ? ShrinkSamples::of(model_, options.run) : ShrinkSamples();
    known_ = {.precision = options.precision,
              .maxBytes = options.maxBytes,
              .heldOutSets = samples.heldOut.size(),
              .hasGeneratedInputs = samples.hasGenerated,
              .lacksRealInputs = !samples.areReal,
              .before = {Parameters::of(model_).bytes}};
    if (options.runs) {
        options.run.progress = partOf(progress, 0.02, 0.08);
        reference_.emplace(model_, samples, options.run, options.budgets);
        known_.emptyOutputs = reference_->emptyOutputs;
        known_.standIns = reference_->probes;
        if (budgets_.empty() && !options.maxBytes)
            budgets_ = usualBudgets(!reference_->classScores.empty());
        known_.budgets = budgets_;
    }
    options.run.progress = partOf(progress, 0.08, 0.55);
    const std::set<NodeId> idle = reference_ ? reference_->idle : std::set<NodeId>();
    auto lowering = isFloat16 ? float16Lowering(model_, options, samples, idle)
                              : layerLowering(model_, target_, options, samples, idle);
    if (reference_ && !isFloat16)
        lowering->estimateLosses(*reference_, partOf(progress, 0.55, 1));
    known_.fixed = lowering->kept;
    lowering_ = std::move(lowering);
}

void Shrinker::pin(const Pins& pins) {
    pinned_.clear();
    Pins unused = pins;
    for (const auto [index, choice] : std::views::enumerate(lowering_->choices))
        for (const NodeId id : choice.nodes) {
            if (!pins.contains(id))
                continue;
            const auto option = std::ranges::find(choice.options, pins.at(id), &Choice::Option::name);
            if (option == choice.options.end())
                throw Error("{} can be pinned to {}, and not to {}", quote(model_.label(id)),
                            joined(choice.options, ", ", &Choice::Option::name), quote(pins.at(id)));
            pinned_[index] = option - choice.options.begin();
            unused.erase(id);
        }
    for (const auto& [id, form] : unused)
        if (form != "float32")
            throw Error("{} has no form to choose, so it cannot be pinned to {}", quote(model_.label(id)), quote(form));
}

bool Shrinker::isLowered(const Picks& picks, std::size_t choice) const {
    return picks[choice] + 1 < lowering_->choices[choice].options.size();
}

bool Shrinker::lowersAny(const Picks& picks) const {
    return std::ranges::any_of(std::views::iota(0UZ, picks.size()),
                               [&](std::size_t index) { return isLowered(picks, index); });
}

/// Whether some layer has the precision that was asked for. Only if no layer is offered that does any lower form count.
bool Shrinker::hasPrecision(const Picks& picks) const {
    const auto fits = [this](const Choice::Option& option) { return option.name.starts_with(options_.precision); };
    const std::vector<Choice>& choices = lowering_->choices;
    const bool isOffered = !options_.aim && std::ranges::any_of(choices, [&](const Choice& choice) {
        return std::ranges::any_of(choice.options, fits);
    });
    return std::ranges::any_of(std::views::iota(0UZ, picks.size()), [&](std::size_t index) {
        return isLowered(picks, index) && (!isOffered || fits(choices[index].options[picks[index]]));
    });
}

Shrinker::Trial Shrinker::write(Picks picks, const Progress& progress) const {
    Trial trial{std::move(picks), model_};
    if (lowersAny(trial.picks))
        edits::apply(trial.model, lowering_->editFor(trial.picks), {.progress = progress.as("Rewriting the layers")});
    return trial;
}

void Shrinker::measure(Trial& trial, const Progress& progress) {
    const Progress measuring = partOf(progress, 0, onMix ? 0.7 : 1);
    const LoadedModel loaded = reference_->load(trial.model, measuring);
    const Lowering::Simulation simulation = lowering_->simulationOf(trial.picks, *reference_, measuring);
    const auto qualityOn = [&](const std::vector<std::size_t>& sets, const Progress& part) {
        Quality quality = reference_->measure(loaded, sets, part);
        if (!simulation.model)
            return quality;
        Quality simulated = reference_->measure(*simulation.model, sets, part, simulation.switches);
        const Budgets& scale = budgets_.empty() ? usualBudgets(false) : budgets_;
        return excessOf(simulated, scale, false) > excessOf(quality, scale, false) ? simulated : quality;
    };
    trial.quality = qualityOn(reference_->judgedSets(), partOf(measuring, 0, 0.4));
    trial.excess = excessOf(*trial.quality, budgets_, /*leavesMargin=*/true);
    const bool isSettled = std::ranges::all_of(trial.quality->figures, [this](const Quality::Figure& figure) {
        return !budgets_.contains(figure.measure) ||
               ((figure.measure == Measure::Top1 || figure.measure == Measure::Kl) &&
                figure.samples >= plentyOfSamples);
    });
    if (trial.excess <= 1 && !isSettled && !reference_->samples.heldOut.empty())
        trial.excess = std::max(trial.excess,
                                excessOf(qualityOn(reference_->samples.searched, partOf(measuring, 0.4, 1)), budgets_,
                                         /*leavesMargin=*/false));
    if (const Progress rest = partOf(progress, 0.7, 1); onMix && lowersAny(trial.picks))
        onMix(resultOf(trial, rest), trial.model, rest);
}

std::int64_t Shrinker::sizeOf(Trial& trial, const Progress& progress) const {
    if (trial.fileBytes == 0)
        trial.fileBytes = fileSizeOf(trial.model, options_, progress);
    return static_cast<std::int64_t>(trial.fileBytes);
}

std::optional<Shrinker::Trial> Shrinker::cheapestWithinBudgets(const Progress& progress) {
    // How many trials it will take is not known, so each gets half of what is left of the bar.
    double done = 0;
    const auto tryOut = [&](Picks picks) {
        const Progress part = partOf(progress, done, (1 + done) / 2);
        done = (1 + done) / 2;
        Trial trial = write(std::move(picks), part);
        if (reference_)
            measure(trial, part);
        return trial;
    };
    Trial cheapest = tryOut(MixChain(lowering_->choices, pinned_).picksAt(0));
    if (cheapest.excess <= 1)
        return cheapest;
    lowering_->estimateLosses(*reference_, partOf(progress, done, done));
    const MixChain chain(lowering_->choices, pinned_);
    MixSearch search(chain, chain.lastWanted([this](const Picks& picks) { return hasPrecision(picks); }),
                     cheapest.excess);
    std::optional<Trial> best;
    while (const auto mix = search.next()) {
        Trial trial = tryOut(chain.picksAt(*mix));
        search.note(*mix, trial.excess);
        if (trial.excess <= 1)
            best = std::move(trial);
    }
    return best;
}

/// If no mix has the size, it gives the smallest.
Shrinker::Trial Shrinker::closestWithinSize(const Progress& progress) {
    constexpr int attemptsToFill = 3;
    const std::vector<Choice>& choices = lowering_->choices;
    const auto limit = static_cast<std::int64_t>(*options_.maxBytes);
    lowering_->estimateLosses(*reference_, progress);
    const MixChain chain(choices, pinned_);
    Trial best = write(chain.picksAt(0), progress);
    std::int64_t room = limit - sizeOf(best, progress);
    if (room < 0)
        return best;
    // The options do not know the bytes of the rest of the file, so each export corrects what they may take. Once the
    // attempts to fill the room are used up, each correction is twice the last, until the file fits.
    Picks last = best.picks;
    for (int attempt = 0; room < 0 || (attempt < attemptsToFill && room > limit / 1000); ++attempt) {
        const std::int64_t correction = room << std::max(0, attempt + 1 - attemptsToFill);
        const Picks picks = chain.picksWithin(totalOf(choices, last, &Choice::Option::bytes) + correction);
        if (picks == last && room >= 0)
            break;
        Trial trial = write(last = picks, progress);
        room = limit - sizeOf(trial, progress);
        if (room >= 0 &&
            totalOf(choices, last, &Choice::Option::loss) <= totalOf(choices, best.picks, &Choice::Option::loss))
            best = std::move(trial);
    }
    return best;
}

/// The source's latency comes first.
std::vector<Latency> Shrinker::latenciesBeside(const std::vector<Model>& lowered, const Progress& progress) const {
    const RunSettings settings = reference_->settingsWith(progress.as("Timing"));
    std::vector<LoadedModel> loaded{{model_, settings}};
    for (const Model& model : lowered)
        loaded.emplace_back(model, settings);
    return latenciesOf(loaded, reference_->timedFeed().first, settings.progress, /*seconds=*/1.5);
}

/// Lets the layers that integers slow down compute as before, on restored weights.
void Shrinker::spareSlowerLayers(Trial& trial, const Progress& progress) {
    std::vector<std::size_t> inIntegers;
    std::vector<std::vector<NodeId>> nodes;
    Picks restored = trial.picks;
    double work = 0;
    for (const auto [index, choice] : std::views::enumerate(lowering_->choices)) {
        const Form* form = choice.options[trial.picks[index]].form;
        work += choice.work;
        if (!form || form->time == 1 || pinned_.contains(index))
            continue;
        inIntegers.push_back(index);
        nodes.push_back(choice.nodes);
        const auto isAsBefore = [](const Choice::Option& option) { return !option.form || option.form->time == 1; };
        restored[index] = std::ranges::find_if(choice.options, isAsBefore) - choice.options.begin();
    }
    if (nodes.empty() || work < leastWorkTimed)
        return;
    RunSettings settings = reference_->settingsWith(progress.as("Timing the layers"));
    settings.inputs = {reference_->timedFeed().first};
    Picks some = trial.picks;
    for (const std::size_t layer : slowerLayers(model_, trial.model, nodes, settings))
        some[inIntegers[layer]] = restored[inIntegers[layer]];
    if (some == trial.picks)
        return;
    // Sparing a layer adds conversions at its borders, so only whole models can tell what pays.
    const std::vector<Trial> rivals{trial, write(some, progress), write(restored, progress)};
    const std::vector<Latency> latencies =
        latenciesBeside({std::from_range, rivals | std::views::transform(&Trial::model)}, progress);
    const auto lowest = std::ranges::min_element(latencies | std::views::drop(1), {}, &Latency::ratio);
    if (lowest->ratio > clearlyFaster * latencies[1].ratio)
        return;
    Trial fastest = rivals[lowest - latencies.begin() - 1];
    for (const std::size_t index : inIntegers)
        if (fastest.picks[index] != trial.picks[index])
            fastest.slower.insert(index);
    measure(fastest, progress.as("Measuring the error"));
    if (fastest.excess <= 1)
        trial = std::move(fastest);
}

std::vector<Shrinking::Part> Shrinker::partsOf(const Picks& picks, const std::set<std::size_t>& slower) const {
    const std::vector<Choice>& choices = lowering_->choices;
    const Picks cheapest = MixChain(choices, {}).picksAt(0);
    const double loss = totalOf(choices, picks, &Choice::Option::loss);
    const double lossOfCheapest = totalOf(choices, cheapest, &Choice::Option::loss);
    std::vector<Shrinking::Part> parts;
    for (const auto [index, choice] : std::views::enumerate(choices)) {
        const Choice::Option& own = choice.options[picks[index]];
        const Choice::Option& lowest = choice.options[cheapest[index]];
        Shrinking::Part& part =
            parts.emplace_back(choice.nodes, own.name, isLowered(picks, index), choice.options.back().bytes, own.bytes);
        part.offered.assign_range(choice.options | std::views::transform(&Choice::Option::name));
        if (loss > 0)
            part.share = own.loss / loss;
        if (lossOfCheapest > 0)
            part.shareAtLowest = lowest.loss / lossOfCheapest;
        if (pinned_.contains(index))
            part.reason = "it is pinned";
        else if (slower.contains(index))
            part.reason = "it is slower in integers";
        else if (&own != &lowest && lossOfCheapest > 0)
            part.reason =
                formatted("in {} it would cause {} of the error", lowest.name, percentText(part.shareAtLowest));
        else if (&own != &lowest)
            part.reason = "the file would be no smaller";
    }
    return parts;
}

Shrinking Shrinker::find(const Pins& pins, const Progress& progress) {
    const double start = lowering_ ? 0 : 0.75;
    if (!lowering_)
        prepare(partOf(progress, 0, start));
    const Progress choosing = partOf(progress, start, 0.93);
    pin(pins);
    std::optional<Trial> trial;
    if (!lowering_->choices.empty())
        trial = options_.maxBytes && budgets_.empty() ? closestWithinSize(choosing.as("Fitting the size"))
                                                      : cheapestWithinBudgets(choosing);
    else if (options_.maxBytes)
        trial = write({}, choosing);
    Shrinking found = known_;
    if (trial)
        found.fileBytes = sizeOf(*trial, choosing);
    // float16 is also wanted for a GPU's speed, so it need not save anything.
    const bool mustSave = options_.precision != "float16";
    found.isMet = trial && (options_.maxBytes ? found.fileBytes <= *options_.maxBytes
                                              : !mustSave || found.fileBytes < fileSizeOf(model_, options_, choosing));
    if (!found.isMet) {
        const auto lastOf = [](const Choice& choice) { return choice.options.size() - 1; };
        pinned_.clear();
        found.parts = partsOf({std::from_range, lowering_->choices | std::views::transform(lastOf)});
        return found;
    }
    if (!lowersAny(trial->picks)) {
        found.isMet = options_.maxBytes.has_value();
        found.parts = partsOf(trial->picks);
        return found;
    }
    if (reference_ && !trial->quality)
        measure(*trial, choosing);
    return finish(*trial, partOf(progress, 0.93, 1));
}

/// Times the chosen mix, and spares its slower layers.
Shrinking Shrinker::finish(Trial trial, const Progress& progress) {
    const bool canTime = reference_ && known_.before.weightBytes <= largestTimed;
    const bool maySpare = canTime && options_.aimsAtSpeed() && options_.precision == "int8" &&
                          target_.baseName() == RuntimeChoice::current()->targetName();
    std::vector<Latency> latencies;
    if (canTime && !onMix)
        latencies = latenciesBeside({trial.model}, progress);
    if (maySpare && (onMix || latencies.back().ratio > fastEnough))
        spareSlowerLayers(trial, progress);
    Shrinking found = resultOf(trial, progress);
    if (latencies.empty())
        return found;
    if (!trial.slower.empty())
        latencies = latenciesBeside({trial.model}, progress);
    found.before.latency = latencies.front();
    found.after.latency = latencies.back();
    found.timedAfterTokens = reference_->timedFeed().second;
    return found;
}

Shrinking Shrinker::resultOf(Trial& trial, const Progress& progress) const {
    Shrinking found = known_;
    found.fileBytes = sizeOf(trial, progress);
    found.isMet = trial.excess <= 1 && found.fileBytes <= options_.maxBytes.value_or(UINT64_MAX);
    found.parts = partsOf(trial.picks, trial.slower);
    found.edit = lowering_->editFor(trial.picks);
    found.quality = trial.quality;
    found.after.weightBytes = Parameters::of(trial.model).bytes;
    return found;
}

bool wantsFusing(const ShrinkOptions& options, const Target& target) {
    return options.precision != "float16" || target.baseName() != Target::cpu;
}

std::vector<Edit> editsBeforeShrinking(const Model& model) {
    std::vector<Edit> all;
    if (const std::vector<NodeId> calls = callsWithWeights(model); !calls.empty())
        all.emplace_back(edits::Unfuse{Place::of(model, calls)});
    if (edits::hasTiedWeights(model))
        all.emplace_back(edits::TieWeights());
    if (edits::nodesWithTraces(model) > 0)
        all.emplace_back(edits::DropTraces());
    return all;
}

} // namespace fuselens
