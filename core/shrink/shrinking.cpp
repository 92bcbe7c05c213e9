#include "core/shrink/shrinking.h"

#include "core/edits/parsing.h"
#include "core/files/binary_format.h"
#include "core/files/to_proto.h"
#include "core/files/wire.h"
#include "core/model/graph/model.h"
#include "core/run/samples/decoder.h"
#include "core/run/samples/samples.h"
#include "core/shrink/trials.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace fuselens {
namespace {

std::uint64_t fileSizeOf(const Model& model) {
    onnx::ModelProto proto = modelProto(model);
    return serializeWithWeights(proto, storagesOf(model)).size;
}

class Search {
public:
    Search(const Model& model, const Target& target, const ShrinkOptions& options)
        : model_(model), options_(options), precision_(Precision::named(options.precision)),
          result_{.precision = &precision_,
                  .minCosine = options.minCosine,
                  .hasGeneratedInputs = options.run.inputs.empty(),
                  .lacksRealInputs = options.run.inputs.empty(),
                  .before = {Parameters::of(model_).bytes}} {
        requireKernels(target);
    }

    Shrinking run() && {
        if (options_.runs || (!result_.lacksRealInputs && precision_.needsCalibration(model_)))
            takeInputs();
        if (options_.runs) {
            watched_ = WatchedValues::of(model_, samples_);
            result_.emptyOutputs = watched_.emptyOutputs;
            result_.standIns = watched_.probes;
        }
        findLayers();
        isLowered_.assign(layers_.size(), true);
        std::optional<Model> lowered;
        if (!layers_.empty())
            lowered = options_.runs ? withinBudget() : loweredModel();
        if (lowered && precision_.traits.mustSaveBytes && fileSizeOf(*lowered) >= fileSizeOf(model_)) {
            for (const NodeId id : result_.lowered)
                result_.kept.emplace_back(id,
                                          "its codes, scales and further nodes would take more room than they save");
            result_.cosine.reset();
            lowered.reset();
        }
        if (!lowered) {
            result_.edit.reset();
            result_.lowered.clear();
            return std::move(result_);
        }
        result_.after.bytes = Parameters::of(*lowered).bytes;
        if (options_.runs)
            measureQuality(*lowered);
        if (options_.runs) {
            const auto latencies =
                latenciesOf({{model_, samples_}, {*lowered, samples_}}, samples_.inputs.front(), options_.run.progress);
            result_.before.latency = latencies.front();
            result_.after.latency = latencies.back();
        }
        return std::move(result_);
    }

private:
    using Sets = PrecisionTrials::Sets;

    void requireKernels(const Target& target) const {
        const std::optional<Node>& node = precision_.traits.kernel;
        if (const auto lack = node ? target.lackOf(model_.operatorOf(*node), *node, {}) : std::nullopt;
            lack && (lack->fails || !target.host))
            throw Error("{}, so it is not for {}", lack->reason, printable(target.name));
    }

    /// Completes the input sets, holds the last quarter out of the search, and measures value ranges on the others.
    void takeInputs() {
        samples_.inputs = samplesFor(model_, options_.run, 4);
        for (const auto [given, complete] : std::views::zip(options_.run.inputs, samples_.inputs))
            result_.hasGeneratedInputs |= given.size() < complete.size();
        result_.heldOutSets = samples_.inputs.size() == 1 ? 0 : std::max(samples_.inputs.size() / 4, 1UZ);
        result_.searchedSets = samples_.inputs.size() - result_.heldOutSets;
        RunSettings searched = samples_;
        searched.inputs.resize(result_.searchedSets);
        ranges_ = precision_.measure(model_, searched, !result_.lacksRealInputs);
    }

    void measureQuality(const Model& lowered) {
        RunSettings unseen = samples_;
        if (result_.heldOutSets > 0)
            unseen.inputs.assign_range(samples_.inputs | std::views::drop(result_.searchedSets));
        const bool writesText = result_.lacksRealInputs && Decoder::of(model_);
        result_.quality = Quality::of(model_, lowered, writesText ? options_.run : unseen);
        if (result_.lacksRealInputs && !writesText)
            result_.quality->source = Quality::Source::Generator;
    }

    void findLayers() {
        const Precision::Keep keep = [this](NodeId id, const std::string& reason) {
            result_.kept.emplace_back(id, reason);
        };
        const std::set<NodeId> chosen(std::from_range, options_.nodes);
        Quantization how{.ranges = ranges_};
        for (const NodeId id : precision_.candidatesIn(model_, ranges_))
            if (!chosen.empty() && !chosen.contains(id))
                continue;
            else if (watched_.idle.contains(id))
                keep(id, "no set of inputs gives it anything to compute");
            else
                how.nodes.push_back(id);
        layers_ = precision_.layersOf(model_, how, keep, options_.run.progress);
    }

    Model loweredModel() {
        result_.lowered.clear();
        edits::Shrink edit{precision_.traits.name};
        for (const auto [layer, isLowered] : std::views::zip(layers_, isLowered_))
            if (isLowered)
                result_.lowered.append_range(layer);
        for (const NodeId id : result_.lowered)
            for (const ValueId value : precision_.calibratedFor(model_, model_[id]))
                edit.ranges[model_[value].name] = formatted("[{:.9g}, {:.9g}]", ranges_[value][0], ranges_[value][1]);
        edit.nodes = Place::of(model_, result_.lowered);
        result_.edit = edit;
        Model lowered = model_;
        edits::apply(lowered, edit);
        return lowered;
    }

    void keepWorst(std::size_t count) {
        for (const auto [rank, layer] : std::views::enumerate(worstFirst_))
            isLowered_[layer] = std::cmp_greater_equal(rank, count);
    }

    /// The lowest cosine on the given sets, with the layers in `isLowered_` lowered.
    double cosineOn(PrecisionTrials& trials, const Sets& sets) {
        return trustsSwitches_ ? trials.withLowered(isLowered_, sets)
                               : std::ranges::min(trials.deployed(loweredModel(), sets));
    }

    Sets searchedSets() const { return {std::from_range, std::views::iota(0UZ, result_.searchedSets)}; }

    /// Sorts the layers by the error that each causes alone, per gain, on the sets with the worst cosine.
    void rankLayers(PrecisionTrials& trials) {
        Sets worst = searchedSets();
        std::ranges::stable_sort(worst, {}, [this](std::size_t set) { return cosines_[set]; });
        worst.resize(std::min(worst.size(), layers_.size() > 64 ? 1UZ : 3UZ));
        // The runtime's optimised kernels may cause errors that the model with switches does not show.
        trustsSwitches_ = 4 * (1 - trials.withLowered(isLowered_, {worst.front()})) >= 1 - cosines_[worst.front()];
        for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
            options_.run.progress("Trying each layer", layer, layers_.size());
            isLowered_.assign(layers_.size(), false);
            isLowered_[layer] = true;
            errors_.push_back(1 - cosineOn(trials, worst));
        }
        worstFirst_.assign_range(std::views::iota(0UZ, layers_.size()));
        std::ranges::stable_sort(worstFirst_, std::greater(), [this](std::size_t layer) {
            return errors_[layer] / precision_.gainOf(model_, layers_[layer]);
        });
    }

    /// Returns the lowest cosine on all sets, and stores that of the held-out sets in the result.
    double measure(PrecisionTrials& trials, const Model& lowered) {
        cosines_ = trials.deployed(lowered, {std::from_range, std::views::iota(0UZ, samples_.inputs.size())});
        for (std::size_t set = 0; precision_.traits.isSimulated && set < samples_.inputs.size(); ++set)
            cosines_[set] = std::min(cosines_[set], trials.withLowered(isLowered_, {set}));
        result_.cosine =
            std::ranges::min(cosines_ | std::views::drop(result_.heldOutSets == 0 ? 0 : result_.searchedSets));
        return std::ranges::min(cosines_);
    }

    std::optional<Model> withinBudget() {
        PrecisionTrials trials(model_, precision_, ranges_, layers_, samples_, watched_);
        if (Model all = loweredModel(); measure(trials, all) >= options_.minCosine)
            return all;
        rankLayers(trials);
        const auto counts = std::views::iota(1UZ, layers_.size());
        std::size_t kept =
            1 + (std::ranges::partition_point(counts,
                                              [&](std::size_t count) {
                                                  keepWorst(count);
                                                  return cosineOn(trials, searchedSets()) < options_.minCosine;
                                              }) -
                 counts.begin());
        // The held-out sets and the optimised kernels may require keeping more layers.
        for (std::size_t more = 1; kept < layers_.size();
             kept = std::max(kept + 1, std::min(kept + more, layers_.size() - 1)), more *= 2) {
            keepWorst(kept);
            if (Model lowered = loweredModel(); measure(trials, lowered) >= options_.minCosine) {
                noteKept(kept);
                return lowered;
            }
        }
        noteKept(layers_.size());
        result_.cosine.reset();
        return {};
    }

    void noteKept(std::size_t count) {
        const double total = std::max(std::reduce(errors_.begin(), errors_.end()), 1e-300);
        worstFirst_.resize(count);
        std::ranges::stable_sort(worstFirst_, std::greater(), [this](std::size_t layer) { return errors_[layer]; });
        for (const std::size_t layer : worstFirst_)
            for (const NodeId id : layers_[layer])
                result_.kept.emplace_back(
                    id,
                    formatted("it causes {} of the error; lowering only this layer gives a cosine of {}",
                              percentText(errors_[layer] / total), cosineText(1 - errors_[layer])),
                    errors_[layer] / total);
    }

    const Model& model_;
    const ShrinkOptions& options_;
    const Precision& precision_;
    Ranges ranges_;
    Shrinking result_;
    /// The user's settings, with the missing inputs generated.
    RunSettings samples_ = options_.run;
    WatchedValues watched_;
    /// The cosine of each set, as last measured.
    std::vector<double> cosines_;
    bool trustsSwitches_ = true;
    std::vector<Layer> layers_;
    // The next two are indexed by layer.
    std::vector<bool> isLowered_;
    std::vector<double> errors_;
    std::vector<std::size_t> worstFirst_;
};

} // namespace

Claim edits::apply(Model& model, const Shrink& edit) {
    const Precision& precision = Precision::named(edit.to);
    Quantization how;
    for (const auto& [name, text] : edit.ranges) {
        const TensorPtr range = parseTensor(text, ElementType::Float64);
        if (!range || range->count() != 2)
            throw Error("the range of {} is two numbers, and not {}", quote(name), quote(text));
        for (const ValueId id : model.valuesNamed(name))
            how.ranges[id] = {range->numbers()[0], range->numbers()[1]};
    }
    how.nodes = precision.candidatesIn(model, how.ranges);
    if (std::set<NodeId> chosen(std::from_range, nodesAt(model, edit.nodes)); !chosen.empty()) {
        std::erase_if(how.nodes, [&](NodeId id) { return chosen.erase(id) == 0; });
        if (!chosen.empty())
            throw Error("the {} node {} has no {} form", printable(model[*chosen.begin()].op),
                        quote(model.label(*chosen.begin())), edit.to);
    }
    if (how.nodes.empty())
        throw Error("no node can become {}", edit.to);
    Transaction transaction(model);
    precision.apply(transaction, how);
    transaction.commit();
    return {.text = "It rounds the results on purpose. Later checks say by how much.",
            .changesResults = true,
            .rounds = true};
}

const BuiltIn<Edit> shrinkEdit([] { return Edit(edits::Shrink()); });

Shrinking Shrinking::find(const Model& model, const Target& target, const ShrinkOptions& options) {
    return Search(model, target, options).run();
}

std::string Shrinking::weakness() const {
    if (!emptyOutputs.empty())
        return formatted("the output {} is empty for every set", quote(emptyOutputs.front()));
    if (hasGeneratedInputs)
        return lacksRealInputs ? "the inputs were generated" : "some inputs were generated";
    return heldOutSets == 0 ? "there is just one set" : "";
}

std::string Shrinking::summary(const Model& model) const {
    const std::string& name = precision->traits.name;
    std::string text = kept.empty()
                           ? formatted("No node of the main graph can become {}\n", name)
                           : formatted("Nothing can be {} with a cosine of at least {:.10g}\n", name, minCosine);
    if (!kept.empty() && std::ranges::none_of(kept, [](const Kept& one) { return one.share.has_value(); }))
        text = formatted("Nothing can be {} safely and with a gain\n", name);
    if (edit)
        text = formatted("{} in {}, and {} kept in float32\nWeights: {} → {}\n", counted(lowered.size(), "node"), name,
                         kept.size(), byteSize(before.bytes), byteSize(after.bytes));
    if (after.latency)
        text += formatted("Latency: {} → {}\n  Change: {}\n", durationText(before.latency->median),
                          durationText(after.latency->median), after.latency->changeText());
    if (edit && precision->traits.isSimulated)
        text += formatted("On a CPU, {} saves space and no time. The error is measured with the rounding of a GPU.\n",
                          name);
    if (cosine)
        text += formatted("Cosine: 1 → {} at worst, on {}; the budget is {:.10g}\n", cosineText(*cosine),
                          heldOutSets == 0 ? "the one set of inputs, which the search used too"
                                           : formatted("{} that the search did not use",
                                                       counted(heldOutSets, "set of inputs", "sets of inputs")),
                          minCosine);
    if (cosine && !standIns.empty())
        text += formatted("An output is empty or no float, so the cosine also covers what it is made from: {}{}\n",
                          joined(standIns | std::views::take(5), ", ", quote), standIns.size() > 5 ? ", …" : "");
    if (cosine && !weakness().empty())
        text += formatted("That figure is weak, since {}. Give several sets of real inputs.\n", weakness());
    if (quality && std::ranges::contains(quality->figures, Measure::Top1, &Quality::Figure::measure))
        text += quality->figuresText();
    if (edit && !cosine)
        text += "The error was not measured.\n";
    if (lacksRealInputs && precision->needsCalibration(model))
        text += formatted("Convolutions become {} only with real inputs to calibrate on.\n", name);
    return text;
}

} // namespace fuselens
