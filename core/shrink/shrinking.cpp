#include "core/shrink/shrinking.h"

#include "core/files/to_proto.h"
#include "core/files/weights.h"
#include "core/files/wire.h"
#include "core/model/graph/parameters.h"
#include "core/probe/values.h"
#include "core/run/samples/samples.h"
#include "core/shrink/calibration.h"
#include "core/shrink/forms/float16_hazards.h"
#include "core/shrink/forms/narrow_weights.h"
#include "core/shrink/shrink_edit.h"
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
        : model_(model), options_(options), how_{options.precision},
          result_{.precision = options.precision,
                  .minCosine = options.minCosine,
                  .hasGeneratedInputs = options.run.inputs.empty(),
                  .lacksRealInputs = options.run.inputs.empty(),
                  .before = {Parameters::of(model_).bytes}} {
        requireKernels(target);
    }

    Shrinking run() && {
        if (options_.runs || calibrates())
            takeInputs();
        if (options_.runs) {
            watched_ = WatchedValues::of(model_, samples_);
            result_.emptyOutputs = watched_.emptyOutputs;
            result_.standIns = watched_.probes;
        }
        findLayers();
        isNarrow_.assign(layers_.size(), true);
        std::optional<Model> narrowed;
        if (!layers_.empty())
            narrowed = options_.runs ? withinBudget() : narrowedModel();
        if (narrowed && how_.precision != Precision::Float16 && fileSizeOf(*narrowed) >= fileSizeOf(model_)) {
            for (const NodeId id : result_.narrowed)
                result_.kept.emplace_back(id,
                                          "its codes, scales and further nodes would take more room than they save");
            result_.cosine.reset();
            narrowed.reset();
        }
        if (!narrowed) {
            result_.edit.reset();
            result_.narrowed.clear();
            return std::move(result_);
        }
        result_.after.bytes = Parameters::of(*narrowed).bytes;
        if (options_.runs) {
            const auto latencies = latenciesOf({{model_, samples_}, {*narrowed, samples_}}, samples_.inputs.front(),
                                               options_.run.progress);
            result_.before.latency = latencies.front();
            result_.after.latency = latencies.back();
        }
        return std::move(result_);
    }

private:
    using Sets = NarrowingTrials::Sets;

    void requireKernels(const Target& target) const {
        const Node node = how_.precision == Precision::Int4
                              ? Node{.op = "MatMulNBits", .domain = std::string(microsoftDomain), .opset = 13}
                              : Node{.op = "MatMulInteger", .opset = 13};
        if (const auto lack =
                how_.precision == Precision::Float16 ? std::nullopt : target.lackOf(model_.operatorOf(node), node, {});
            lack && (lack->fails || !target.host))
            throw Error("{}, so it is not for {}", lack->reason, printable(target.name));
    }

    bool calibrates() const {
        return how_.precision == Precision::Int8 && !result_.lacksRealInputs &&
               std::ranges::any_of(model_.nodes(), [this](NodeId id) { return model_[id].is("Conv"); });
    }

    /// The last quarter of the sets is kept out of the search.
    void takeInputs() {
        samples_.inputs = samplesFor(model_, options_.run, 4);
        for (const auto [given, complete] : std::views::zip(options_.run.inputs, samples_.inputs))
            result_.hasGeneratedInputs |= given.size() < complete.size();
        result_.heldOutSets = samples_.inputs.size() == 1 ? 0 : std::max(samples_.inputs.size() / 4, 1UZ);
        result_.searchedSets = samples_.inputs.size() - result_.heldOutSets;
        RunSettings searched = samples_;
        searched.inputs.resize(result_.searchedSets);
        if (calibrates())
            how_.ranges = calibrate(model_, searched);
        if (how_.precision == Precision::Float16)
            for (const Values values = Values::of(model_, nullptr, searched);
                 const Values::Record& record : values.records)
                if (isFloating(record.type) && record.statistics.finite > 0)
                    how_.ranges[record.value] = {record.statistics.lowest, record.statistics.highest};
    }

    /// Half of float16's range is left for inputs that were not seen.
    std::string overflowAt(const Node& node) {
        for (const auto* values : {&node.outputs, &node.inputs})
            for (const ValueId id : *values) {
                if (!id || model_[id].facts.type != ElementType::Float32)
                    continue;
                const TensorPtr weights = model_[id].stored;
                if (weights && weights->count() > 0 && !how_.ranges.contains(id))
                    how_.ranges[id] = {0, largestMagnitudeOf(weights)};
                const double largest = how_.ranges.contains(id) ? std::max(-how_.ranges[id][0], how_.ranges[id][1]) : 0;
                if (largest > (weights ? 65504 : 65504 / 2) && largest != HUGE_VAL)
                    return formatted("{} reaches {:.3g}, too much for float16", quote(model_[id].name), largest);
            }
        return "";
    }

    /// Takes those out of `nodes` for which there is a reason.
    void keepFor(std::vector<NodeId>& nodes, const auto& reasonOf) {
        std::erase_if(nodes, [&](NodeId id) {
            options_.run.progress("Reading the weights", 0, 0);
            const std::string reason = reasonOf(id);
            if (!reason.empty())
                result_.kept.emplace_back(id, reason);
            return !reason.empty();
        });
    }

    /// In float16, a few nodes in a row share a layer, so that there are not too many to try. In integers, the nodes
    /// that share weights do, since the file would otherwise hold both forms.
    void findLayers() {
        constexpr std::size_t mostLayers = 256;
        std::vector<NodeId> nodes = how_.candidatesIn(model_);
        if (const std::set<NodeId> chosen(std::from_range, options_.nodes); !chosen.empty())
            std::erase_if(nodes, [&](NodeId id) { return !chosen.contains(id); });
        keepFor(nodes, [this](NodeId id) {
            return watched_.idle.contains(id) ? "no set of inputs gives it anything to compute" : "";
        });
        if (how_.precision == Precision::Float16) {
            keepFor(nodes, [this](NodeId id) { return overflowAt(model_[id]); });
            keepFor(nodes, [hazards = float16Hazards(model_, options_.run.progress)](NodeId id) {
                return hazards.contains(id) && !hazards.at(id).weights ? hazards.at(id).reason : "";
            });
            for (const auto some : nodes | std::views::chunk(nodes.size() / mostLayers + 1))
                layers_.emplace_back(std::from_range, some);
            return;
        }
        for (const Layer& layer : byWeights(model_, nodes))
            if (const std::string loss = whyNothingIsSaved(model_, layer, how_.precision); loss.empty())
                layers_.push_back(layer);
            else
                for (const NodeId id : layer)
                    result_.kept.emplace_back(id, loss);
    }

    Model narrowedModel() {
        result_.narrowed.clear();
        edits::Shrink edit{std::string(precisionNames.at(static_cast<std::size_t>(how_.precision)))};
        for (const auto [layer, isNarrow] : std::views::zip(layers_, isNarrow_))
            if (isNarrow)
                result_.narrowed.append_range(layer);
        for (const NodeId id : result_.narrowed)
            if (how_.precision == Precision::Int8 && model_[id].is("Conv"))
                for (const ValueId value : calibratedValuesOf(model_, model_[id]))
                    edit.ranges[model_[value].name] =
                        formatted("[{:.9g}, {:.9g}]", how_.ranges[value][0], how_.ranges[value][1]);
        edit.nodes = Place::of(model_, result_.narrowed);
        result_.edit = edit;
        Model narrowed = model_;
        edits::apply(narrowed, edit);
        return narrowed;
    }

    void keepWorst(std::size_t count) {
        for (const auto [rank, layer] : std::views::enumerate(worstFirst_))
            isNarrow_[layer] = std::cmp_greater_equal(rank, count);
    }

    /// What narrowing a layer gains, beside others.
    double worthOf(const Layer& layer) const {
        return how_.precision == Precision::Float16 ? 1
                                                    : static_cast<double>(weightCountOf(model_, model_[layer.front()]));
    }

    /// The lowest cosine on some sets, with the layers that are narrow now.
    double cosineOn(NarrowingTrials& trials, const Sets& sets) {
        return isQuickEnough_ ? trials.withNarrow(isNarrow_, sets)
                              : std::ranges::min(trials.deployed(narrowedModel(), sets));
    }

    Sets searchedSets() const { return {std::from_range, std::views::iota(0UZ, result_.searchedSets)}; }

    /// By what each does to the outputs when it alone is narrow, for what it gains, on the sets that suffer most.
    void rankLayers(NarrowingTrials& trials) {
        Sets worst = searchedSets();
        std::ranges::stable_sort(worst, {}, [this](std::size_t set) { return cosines_[set]; });
        worst.resize(std::min(worst.size(), layers_.size() > 64 ? 1UZ : 3UZ));
        // The runtime's own kernels may make an error that the quick trials do not show.
        isQuickEnough_ = 4 * (1 - trials.withNarrow(isNarrow_, {worst.front()})) >= 1 - cosines_[worst.front()];
        for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
            options_.run.progress("Trying each layer", layer, layers_.size());
            isNarrow_.assign(layers_.size(), false);
            isNarrow_[layer] = true;
            errors_.push_back(1 - cosineOn(trials, worst));
        }
        worstFirst_.assign_range(std::views::iota(0UZ, layers_.size()));
        std::ranges::stable_sort(worstFirst_, std::greater(),
                                 [this](std::size_t layer) { return errors_[layer] / worthOf(layers_[layer]); });
    }

    /// The lowest cosine on all sets, and it notes that on the ones that are held out.
    double measure(NarrowingTrials& trials, const Model& narrowed) {
        cosines_ = trials.deployed(narrowed, {std::from_range, std::views::iota(0UZ, samples_.inputs.size())});
        for (std::size_t set = 0; how_.precision == Precision::Float16 && set < samples_.inputs.size(); ++set)
            cosines_[set] = std::min(cosines_[set], trials.withNarrow(isNarrow_, {set}));
        result_.cosine =
            std::ranges::min(cosines_ | std::views::drop(result_.heldOutSets == 0 ? 0 : result_.searchedSets));
        return std::ranges::min(cosines_);
    }

    std::optional<Model> withinBudget() {
        NarrowingTrials trials(model_, how_, layers_, samples_, watched_);
        if (Model all = narrowedModel(); measure(trials, all) >= options_.minCosine)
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
        // The sets that were held out, and the runtime's own kernels, may ask for more.
        for (std::size_t more = 1; kept < layers_.size();
             kept = std::max(kept + 1, std::min(kept + more, layers_.size() - 1)), more *= 2) {
            keepWorst(kept);
            if (Model narrowed = narrowedModel(); measure(trials, narrowed) >= options_.minCosine) {
                noteKept(kept);
                return narrowed;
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
                result_.kept.emplace_back(id,
                                          formatted("it makes {:.3g}% of the error, and alone a cosine of {:.8g}",
                                                    100 * errors_[layer] / total, 1 - errors_[layer]),
                                          errors_[layer] / total);
    }

    const Model& model_;
    const ShrinkOptions& options_;
    Narrowing how_;
    Shrinking result_;
    /// Its inputs are complete.
    RunSettings samples_ = options_.run;
    WatchedValues watched_;
    /// For each set, as last measured.
    std::vector<double> cosines_;
    bool isQuickEnough_ = true;
    std::vector<Layer> layers_;
    // By layer.
    std::vector<bool> isNarrow_;
    std::vector<double> errors_;
    std::vector<std::size_t> worstFirst_;
};

} // namespace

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
    const std::string_view name = precisionNames.at(static_cast<std::size_t>(precision));
    std::string text = kept.empty()
                           ? formatted("No node of the main graph can become {}\n", name)
                           : formatted("Nothing can be {} with a cosine of at least {:.10g}\n", name, minCosine);
    if (!kept.empty() && std::ranges::none_of(kept, [](const Kept& one) { return one.share.has_value(); }))
        text = formatted("Nothing can be {} safely and with a gain\n", name);
    if (edit)
        text = formatted("{} in {}, and {} kept in float32\nWeights: {} → {}\n", counted(narrowed.size(), "node"), name,
                         kept.size(), byteSize(before.bytes), byteSize(after.bytes));
    if (after.latency)
        text += formatted("Latency on this CPU: {} → {}\n", before.latency->text(), after.latency->text());
    if (edit && precision == Precision::Float16)
        text += "On a CPU, float16 saves space and no time. The error is measured with the rounding of a GPU.\n";
    if (cosine)
        text += formatted("Cosine: 1 → {:.8g} at worst, on {}; the budget is {:.10g}\n", *cosine,
                          heldOutSets == 0 ? "the one set of inputs, which the search used too"
                                           : formatted("{} that the search did not use",
                                                       counted(heldOutSets, "set of inputs", "sets of inputs")),
                          minCosine);
    if (cosine && !standIns.empty())
        text += formatted("An output is empty or no float, so the cosine also covers what it is made from: {}{}\n",
                          joined(standIns | std::views::take(5), ", ", quote), standIns.size() > 5 ? ", …" : "");
    if (cosine && !weakness().empty())
        text += formatted("That figure is weak, since {}. Give several sets of real inputs.\n", weakness());
    if (edit && !cosine)
        text += "The error was not measured.\n";
    if (precision == Precision::Int8 && lacksRealInputs &&
        std::ranges::any_of(model.nodes(), [&](NodeId id) { return model[id].is("Conv"); }))
        text += "Convolutions become int8 only with real inputs to calibrate on.\n";
    return text;
}

} // namespace fuselens
