#include "core/shrink/calibration.h"

#include "core/base/parallel.h"
#include "core/base/progress_parts.h"
#include "core/shrink/forms/neighbours.h"
#include "core/shrink/rounding/halves.h"
#include "core/shrink/stages.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fuselens {
namespace {

constexpr std::size_t mostCalibrationSets = 128;

/// The layers that share their observations: the products of one input, or else a single layer.
struct LayerGroup {
    std::vector<CalibratedLayer*> members;
    /// The first member's product or convolution, and its input. None if that cannot be observed.
    NodeId reader;
    ValueId input;
    /// The values whose ranges a calibrated form needs.
    std::set<ValueId> ranged;
    std::optional<InputMoments> moments;

    bool isWanted() const {
        return std::ranges::any_of(members, [](const CalibratedLayer* one) { return !one->forms.empty(); });
    }
};

std::vector<LayerGroup> groupsOf(const Model& model, std::vector<CalibratedLayer>& layers, bool observes) {
    std::vector<LayerGroup> groups;
    std::map<ValueId, std::size_t> products;
    for (CalibratedLayer& own : layers) {
        const auto reader = own.layer.observedReader(model);
        const ValueId input = reader && observes ? model[reader->node].input(0) : ValueId();
        const bool isProduct = input && reader->role == Layer::Role::Product;
        const std::size_t place = isProduct ? products.try_emplace(input, groups.size()).first->second : groups.size();
        if (place == groups.size())
            groups.push_back({.reader = input ? reader->node : NodeId(), .input = input});
        groups[place].members.push_back(&own);
        if (observes && std::ranges::any_of(own.forms, &Grid::isCalibrated, &Form::grid))
            for (const NodeId id : own.layer.nodes())
                groups[place].ranged.insert_range(calibratedValuesOf(model, model[id]));
    }
    std::erase_if(groups, [](const LayerGroup& group) { return !group.isWanted(); });
    return groups;
}

class Calibrator {
public:
    Calibrator(const Model& model, std::vector<CalibratedLayer>& layers, const ShrinkSamples& samples,
               const ValueRanges& ranges)
        : model_(model), adapts_(samples.areReal), givenRanges_(ranges),
          feeds_(samples.feedsAt(spreadOver(samples.searched, mostCalibrationSets))),
          waiting_(groupsOf(model, layers, !feeds_.empty())) {}

    void run(const RunSettings& settings) {
        for (const LayerGroup& group : waiting_) {
            unseen_.insert_range(group.ranged);
            ranged_.insert_range(group.ranged);
            unseen_.insert(group.input);
        }
        unseen_.erase(ValueId());
        for (Stages stages(model_, {std::from_range, unseen_}, feeds_, settings); stages.loadNext(settings.progress);) {
            const Progress part = stages.partOf(settings.progress);
            observe(stages, partOf(part, 0, 0.5));
            roundWhatIsReady(partOf(part, 0.5, 1), /*isLast=*/false);
        }
        roundWhatIsReady(settings.progress, /*isLast=*/true);
    }

private:
    void observe(Stages& stages, const Progress& progress) {
        for (std::size_t set = 0; set < feeds_.size(); ++set) {
            const Progress now = progress.as("Calibrating", set, feeds_.size());
            const Stages::Results values = stages.run(set, {}, now);
            std::vector<std::function<void()>> tasks;
            for (const ValueId id : std::views::keys(values)) {
                unseen_.erase(id);
                if (ranged_.contains(id))
                    tasks.emplace_back(
                        [tensor = values.at(id), &histogram = histograms_[id]] { histogram.add(floatsOf(*tensor)); });
            }
            for (LayerGroup& group : waiting_)
                if (const auto input = values.find(group.input); input != values.end())
                    tasks.emplace_back([this, &group, tensor = input->second] { addInput(group, *tensor); });
            forEachInParallel(tasks.size(), [&](std::size_t index) { tasks[index](); }, now);
        }
    }

    void addInput(LayerGroup& group, const Tensor& input) const {
        if (input.type != ElementType::Float32 && input.type != ElementType::Float16)
            return;
        if (!group.moments)
            group.moments.emplace(group.members.front()->layer.width, feeds_.size(), adapts_);
        if (const Node& node = model_[group.reader]; node.is("Conv"))
            group.moments->addPatchesOf(input, node, *model_[node.input(1)].facts.sizes());
        else
            group.moments->addRowsOf(input);
    }

    void roundWhatIsReady(const Progress& progress, bool isLast) {
        const auto isWaiting = [&](const LayerGroup& group) {
            return !isLast && (!group.input || unseen_.contains(group.input) ||
                               std::ranges::any_of(group.ranged, [this](ValueId id) { return unseen_.contains(id); }));
        };
        const auto ready = std::ranges::stable_partition(waiting_, isWaiting);
        forEachInParallel(
            ready.size(),
            [&](std::size_t index) {
                std::optional<InputMoments>& moments = ready[static_cast<std::ptrdiff_t>(index)].moments;
                if (moments)
                    moments->finish();
                if (moments && !moments->isUsable)
                    moments.reset();
            },
            progress.as("Rounding"));
        for (const auto [index, group] : std::views::enumerate(ready)) {
            round(group, progress.as("Rounding", index, ready.size()));
            group.moments.reset();
        }
        waiting_.erase(ready.begin(), ready.end());
    }

    void round(const LayerGroup& group, const Progress& progress) {
        const InputMoments* moments = group.moments ? &*group.moments : nullptr;
        const bool canSmooth = adapts_ && moments && !moments->examples.empty();
        std::vector<WeightSample> weightSamples;
        for (const CalibratedLayer* member : group.members)
            if (canSmooth && group.members.size() > 1)
                weightSamples.emplace_back(LayerWeights(member->layer));
        std::map<std::pair<const Form*, std::int64_t>, Gains> gains;
        for (CalibratedLayer* member : group.members) {
            if (member->forms.empty())
                continue;
            const LayerWeights weights(member->layer);
            if (canSmooth && weightSamples.empty())
                weightSamples.emplace_back(weights);
            member->work = moments ? moments->rowsPerSet * static_cast<double>(member->layer.stored->count()) : 0;
            for (const Form* form : member->forms) {
                const Grid grid = form->gridFor(member->layer);
                const auto [own, isNew] = gains.try_emplace({form, grid.block});
                if (isNew && canSmooth && form->smooths)
                    own->second = smoothingFor(*moments, weightSamples, grid,
                                               mayFoldGains(model_, group.input, group.members.size()));
                member->rounded[form] = roundTo(weights, {grid, moments, own->second}, progress);
            }
        }
    }

    RoundedLayer roundTo(const LayerWeights& weights, RoundingTask task, const Progress& progress) {
        const Layer& layer = weights.layer;
        const bool isSymmetric = task.grid.input == Grid::Input::CalibratedSymmetric;
        const ValueRange smoothed = task.gains.empty() ? ValueRange() : smoothedRangeOf(*task.input, task.gains);
        ValueRanges ranges;
        std::array<double, 2> noise{};
        for (const NodeId id : task.grid.isCalibrated() ? layer.nodes() : std::vector<NodeId>()) {
            const std::array values = calibratedValuesOf(model_, model_[id]);
            for (auto [value, error] : std::views::zip(values, noise)) {
                const RangeHistogram::Fit fit = givenRanges_.contains(value)
                                                    ? RangeHistogram::Fit{givenRanges_.at(value)}
                                                    : histograms_[value].bestFit(isSymmetric);
                ranges[value] = fit.range;
                error += fit.error;
            }
            keepBiasInRange(model_[id], stepOver(task.gains.empty() ? ranges[values[0]] : smoothed, isSymmetric),
                            layer.rows(), task.leastScales);
        }
        RoundedLayer rounded = roundLayer(weights, task, spool_, progress);
        rounded.ranges = std::move(ranges);
        rounded.smoothedRange = smoothed;
        rounded.activationError = activationErrorOf(weights, task, noise, rounded.signal);
        return rounded;
    }

    /// `noise` is the error of one number of the input and of the result, if their ranges are calibrated.
    static double activationErrorOf(const LayerWeights& weights, const RoundingTask& task,
                                    const std::array<double, 2>& noise, double signal) {
        // What 8 bits cost an input without outliers, as a share of its power.
        constexpr double usualShare = 2e-4;
        const std::vector<float>& squares = weights.columnSquares;
        // The next layer counts the same rounding for its input, so the result's counts half.
        const double ofResult = task.grid.roundsResult ? noise[1] * static_cast<double>(weights.layer.rows()) / 2 : 0;
        if (task.grid.isCalibrated() && task.gains.empty())
            return noise[0] * std::reduce(squares.begin(), squares.end(), 0.0) + ofResult;
        if (!task.input)
            return task.grid.input == Grid::Input::Exact ? 0 : usualShare * signal;
        const std::vector<float> byChannel = inputNoiseOf(*task.input, task.gains, task.grid);
        return std::inner_product(byChannel.begin(), byChannel.end(), squares.begin(), ofResult);
    }

    /// The runtime rounds a bias to int32 in steps of input scale × row scale. With too small a scale, the bias of a
    /// row that is almost zero would overflow.
    void keepBiasInRange(const Node& node, double inputStep, std::int64_t rows, std::vector<float>& leastScales) const {
        leastScales.resize(rows);
        if (const TensorPtr bias = node.input(2) ? model_[node.input(2)].facts.constant : nullptr;
            bias && bias->isReadable())
            for (auto [scale, number] : std::views::zip(leastScales, bias->numbers()))
                scale = std::max(scale, static_cast<float>(std::abs(number) / inputStep / 0x1p30));
    }

    const Model& model_;
    const bool adapts_;
    const ValueRanges& givenRanges_;
    const std::vector<Feed> feeds_;
    std::vector<LayerGroup> waiting_;
    /// The watched values whose stage is still to come.
    std::set<ValueId> unseen_;
    std::set<ValueId> ranged_;
    std::map<ValueId, RangeHistogram> histograms_;
    Spool spool_;
};

} // namespace

void calibrate(const Model& model, std::vector<CalibratedLayer>& layers, const ShrinkSamples& samples,
               const RunSettings& settings, const ValueRanges& ranges) {
    Calibrator(model, layers, samples, ranges).run(settings);
}

} // namespace fuselens
