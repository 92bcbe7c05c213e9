// Offers float16 to runs of neighbouring nodes. Its errors come from overflow and cancellation, which no formula
// foresees. So if all nodes together miss the budget, each run is tried alone, in one loaded model with a switch for
// it.
#include "core/model/transaction/names.h"
#include "core/probe/values.h"
#include "core/shrink/float16/hazards.h"
#include "core/shrink/float16/rewrite.h"
#include "core/shrink/rounding/halves.h"
#include "core/shrink/search/choices.h"
#include "core/shrink/search/reference.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens {
namespace {

/// The largest finite magnitude of each value.
using Magnitudes = std::map<ValueId, double>;

/// Why a value at the node is too large for float16, or "". Half of the range is left for inputs that were not seen.
std::string overflowAt(const Model& model, const Node& node, Magnitudes& magnitudes) {
    for (const auto* values : {&node.outputs, &node.inputs})
        for (const ValueId id : *values) {
            if (!id || model[id].facts.type != ElementType::Float32)
                continue;
            const TensorPtr weights = model[id].stored;
            if (weights && weights->count() > 0 && !magnitudes.contains(id))
                magnitudes[id] = largestMagnitudeOf(weights);
            if (const double largest = magnitudes[id];
                largest > (weights ? largestHalf : largestHalf / 2) && largest != HUGE_VAL)
                return formatted("{} reaches {:.3g}, too much for float16", quote(model[id].name), largest);
        }
    return "";
}

class Float16Lowering final : public Lowering {
public:
    Float16Lowering(const Model& model, const ShrinkOptions& options, const ShrinkSamples& samples,
                    const std::set<NodeId>& idle)
        : model_(model) {
        constexpr std::size_t mostChoices = 128;
        Magnitudes magnitudes = options.runs ? measuredOn(samples, options.run) : Magnitudes();
        const std::set<NodeId> chosen(std::from_range, options.nodes);
        const auto hazards = float16Hazards(model, options.run.progress);
        std::vector<NodeId> nodes;
        for (const NodeId id : float16CandidatesIn(model)) {
            options.run.progress("Reading the weights", 0, 0);
            if (!chosen.empty() && !chosen.contains(id))
                continue;
            std::string reason = idle.contains(id) ? idleReason : overflowAt(model, model[id], magnitudes);
            if (reason.empty() && hazards.contains(id) && !hazards.at(id).weights)
                reason = hazards.at(id).reason;
            if (reason.empty())
                nodes.push_back(id);
            else
                kept.emplace_back(id, reason);
        }
        for (const auto run : nodes | std::views::chunk(nodes.size() / mostChoices + 1))
            addChoice({std::from_range, run}, options.maxBytes.has_value());
    }

    void estimateLosses(Reference& reference, const Progress& progress) override {
        if (hasLosses)
            return;
        const auto lossOf = [&](const Picks& picks, std::size_t set, const Progress& now) {
            const Simulation simulation = simulationOf(picks, reference, now);
            double loss = 0;
            for (const Quality::Figure& figure :
                 reference.measure(*simulation.model, {set}, now, simulation.switches).figures)
                loss += figure.measure == Measure::Cosine ? 1 - figure.value : 0;
            return loss;
        };
        std::vector<std::pair<double, std::size_t>> worstSets;
        for (const std::size_t set : spreadOver(reference.samples.searched, 32))
            worstSets.emplace_back(lossOf(Picks(choices.size(), 0), set, progress.as("Weighing the layers")), set);
        std::ranges::sort(worstSets, std::greater());
        for (auto [index, choice] : std::views::enumerate(choices)) {
            Picks alone(choices.size(), 1);
            alone[index] = 0;
            choice.options.front().loss = 0;
            for (const std::size_t set : worstSets | std::views::values | std::views::take(choices.size() > 64 ? 1 : 3))
                choice.options.front().loss +=
                    lossOf(alone, set, progress.as("Weighing the layers", index, choices.size())) + 1e-30;
        }
        hasLosses = true;
    }

    edits::Shrink editFor(const Picks& picks) const override {
        std::vector<NodeId> nodes;
        for (const auto [choice, pick] : std::views::zip(choices, picks))
            if (pick == 0)
                nodes.append_range(choice.nodes);
        return {.to = "float16", .nodes = Place::of(model_, nodes)};
    }

    Simulation simulationOf(const Picks& picks, const Reference& reference, const Progress& progress) override {
        if (!simulated_)
            simulated_ = reference.load(withSwitches(), progress);
        const auto areOn = picks | std::views::transform([](std::size_t pick) { return pick == 0 ? 1.0 : 0.0; });
        return {&*simulated_,
                {{switchesName_, Tensor::of(ElementType::Bool, {std::ssize(picks)}, {std::from_range, areOn})}}};
    }

private:
    Magnitudes measuredOn(const ShrinkSamples& samples, RunSettings settings) const {
        settings.inputs = samples.feedsAt(samples.searched);
        Magnitudes magnitudes;
        for (const Values values = Values::of(model_, nullptr, settings); const Values::Record& record : values.records)
            if (isFloating(record.type) && record.statistics.finite > 0)
                magnitudes[record.value] = record.magnitude();
        return magnitudes;
    }

    void addChoice(std::vector<NodeId> nodes, bool aimsAtSize) {
        std::int64_t bytes = 0;
        for (const NodeId id : nodes)
            for (const ValueId input : model_[id].inputs)
                if (input && model_[input].isStoredConstant() && model_[input].facts.type == ElementType::Float32)
                    bytes += model_[input].stored->byteCount();
        const double price = 1 + (aimsAtSize ? static_cast<double>(bytes) : 0);
        choices.push_back(
            {std::move(nodes), {{"float16", nullptr, bytes / 2, price / 2}, {"float32", nullptr, bytes, price}}});
    }

    Model withSwitches() const {
        Transaction trial = Transaction::trialOn(model_);
        const ValueId all = trial.addInput(switchesName_, {ElementType::Bool, Shape{std::ssize(choices)}});
        std::vector<std::pair<NodeId, ValueId>> switches;
        for (const auto [index, choice] : std::views::enumerate(choices)) {
            const ValueId place = trial.addConstant(freeName(trial.model(), formatted("choice {}", index)),
                                                    Tensor::of({index})->reshaped({}));
            const ValueId isOn = addNamedNode(trial, {.op = "Gather", .inputs = {all, place}, .opset = 9},
                                              formatted("is float16 {}", index));
            for (const NodeId id : choice.nodes)
                switches.emplace_back(id, isOn);
        }
        simulateFloat16(trial, switches);
        trial.outdateDeclarations();
        trial.reinferAllFacts();
        trial.settle();
        return trial.model();
    }

    const Model model_;
    const std::string switchesName_ = freeName(model_, "float16 switches");
    std::optional<LoadedModel> simulated_;
};

} // namespace

std::unique_ptr<Lowering> float16Lowering(const Model& model, const ShrinkOptions& options,
                                          const ShrinkSamples& samples, const std::set<NodeId>& idle) {
    return std::make_unique<Float16Lowering>(model, options, samples, idle);
}

} // namespace fuselens
