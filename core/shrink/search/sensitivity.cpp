#include "core/shrink/search/sensitivity.h"

#include "core/base/hash.h"
#include "core/base/progress_parts.h"
#include "core/model/graph/order.h"
#include "core/model/transaction/names.h"
#include "core/model/transaction/transaction.h"
#include "core/run/measures/quality_meter.h"
#include "core/shrink/rounding/halves.h"
#include "core/shrink/search/deviation.h"
#include "core/shrink/stages.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace fuselens {
namespace {

constexpr std::size_t mostRuns = 32;
/// Up to this many layers may get a run each.
constexpr std::size_t mostSingleRuns = 48;
constexpr std::size_t mostSetsInRound = 16;
/// The multiplications that a round may take, if one set does not take more.
constexpr double workOfRound = 4e11;
/// How far a layer's own result is moved at first: enough to stand out from float16's noise, and little enough to add
/// up.
constexpr double relativeDisturbance = 0.03;

/// The two runs of each layer. They are the same if each layer has a run of its own.
std::vector<std::array<std::size_t, 2>> runsOfLayers(std::size_t layers, std::size_t runs, std::uint64_t round) {
    std::vector<std::array<std::size_t, 2>> pairs;
    for (std::size_t distance = runs < layers ? 1 : 0; 2 * distance <= runs; ++distance)
        for (std::size_t first = 0; first < (2 * distance == runs ? distance : runs); ++first)
            pairs.push_back({first, (first + distance) % runs});
    std::vector<std::size_t> order(std::from_range, std::views::iota(0UZ, layers));
    std::ranges::sort(order, {}, [round](std::size_t layer) { return mix(round, layer); });
    std::vector<std::array<std::size_t, 2>> own(layers);
    for (const auto [place, layer] : std::views::enumerate(order))
        own[layer] = pairs[place % pairs.size()];
    return own;
}

class SensitivityTrials {
public:
    SensitivityTrials(const std::vector<Disturbance>& disturbances, const Reference& reference, bool byClassScores,
                      double work)
        : disturbances_(disturbances), reference_(reference), sums_(disturbances.size()),
          weights_(disturbances.size()) {
        for (const Disturbance& one : disturbances)
            shares_.push_back(relativeDisturbance * std::sqrt(one.rounded->signal / one.rounded->weightError));
        exposeWeights();
        const double dimensions = std::max(1.0, chooseValues(byClassScores));
        const auto count = static_cast<double>(disturbances.size());
        const double setsNeeded = std::max(4.0, 2e4 / dimensions);
        const double setsAfforded = workOfRound / (work * std::min(count, static_cast<double>(mostRuns)) + 1);
        setsInRound_ = std::clamp(static_cast<std::size_t>(std::min(setsNeeded, setsAfforded)), 1UZ, mostSetsInRound);
        setsInRound_ = std::min(setsInRound_, reference.samples.searched.size());
        // The noise of an estimate is the layers in a run, over the root of the independent numbers in its results.
        const double layersInRun = 0.25 * std::sqrt(dimensions * static_cast<double>(setsInRound_));
        runs_ =
            std::min(mostRuns, static_cast<std::size_t>(std::max(2 * count / layersInRun, std::sqrt(2 * count)) + 2));
        if (disturbances.size() <= (layersInRun < 8 ? mostSingleRuns : runs_))
            runs_ = disturbances.size();
    }

    std::vector<double> losses(const Progress& progress) {
        const std::vector<std::size_t> sets = spreadOver(reference_.samples.searched, 2 * setsInRound_);
        for (const std::size_t round : {0, 1}) {
            const std::vector own(std::from_range,
                                  sets | std::views::drop(std::min(round, sets.size() - 1)) | std::views::stride(2));
            const double half = 0.5 * static_cast<double>(round);
            const auto pairs = runsOfLayers(disturbances_.size(), runs_, round);
            addEstimates(pairs, sketchesOf(pairs, own, partOf(progress, half, half + 0.5)), own.size());
            equalise();
        }
        return estimates();
    }

    /// Whether some run gave a result of another shape, which then said nothing about its layers.
    bool changesShapes = false;

private:
    /// Weights that lie in a body or in a Constant node become initializers of the main graph.
    void exposeWeights() {
        Transaction trial = Transaction::trialOn(reference_.model);
        for (const Disturbance& one : disturbances_) {
            const ValueId copy = exposed_.emplace_back(
                trial.addConstant(freeName(trial.model(), formatted("layer {}", exposed_.size())), one.layer->stored));
            for (const Use use : reference_.model.usesOf(one.layer->weights))
                trial.setInput(use, copy);
        }
        trial.settle();
        model_ = trial.model();
    }

    /// Returns about how many independent numbers the values have in one set.
    double chooseValues(bool byClassScores) {
        // With few classes, the few samples on the fence would be all that counts, so plain errors say more.
        constexpr std::int64_t manyClasses = 64;
        constexpr double likelyClasses = 8;
        double dimensions = 0;
        for (const ValueId id : byClassScores ? reference_.classScores : reference_.measured) {
            const Tensor& example = reference_.exampleOf(id);
            if (!isFloating(example.type))
                continue;
            const auto rank = std::ssize(example.dims);
            const bool hasClasses = values_[id] = byClassScores && rank > 0 && example.dims.back() >= manyClasses &&
                                                  std::cmp_equal(classAxisOf(reference_.model, id, rank), rank - 1);
            const auto count = static_cast<double>(example.count());
            dimensions += hasClasses ? count / static_cast<double>(example.dims.back()) * likelyClasses : count / 2;
        }
        return dimensions;
    }

    Feed disturbedWeights(const std::vector<std::size_t>& layers, const Stages& stages) const {
        Feed feed;
        for (const std::size_t index : layers)
            if (const auto [layer, rounded] = disturbances_[index]; stages.reads(exposed_[index])) {
                const std::vector<float> weights = rounded->blendedWith(*layer, static_cast<float>(shares_[index]));
                feed[model_[exposed_[index]].name] = std::make_shared<Tensor>(layer->stored->type, layer->stored->dims,
                                                                              bytesOf(weights, layer->stored->type));
            }
        return feed;
    }

    /// The deviation of each run from an undisturbed one, which comes first.
    std::vector<CountSketch> sketchesOf(const std::vector<std::array<std::size_t, 2>>& pairs,
                                        const std::vector<std::size_t>& sets, const Progress& progress) {
        std::vector<std::vector<std::size_t>> layersOfRuns(runs_ + 1);
        for (const auto [layer, pair] : std::views::enumerate(pairs))
            for (const std::size_t run : std::set(std::from_range, pair))
                layersOfRuns[run + 1].push_back(layer);
        const std::vector feeds(std::from_range,
                                std::views::repeat(reference_.samples.feedsAt(sets), runs_ + 1) | std::views::join);
        std::vector<CountSketch> sketches(runs_, CountSketch(Deviation::sketchSize));
        Stages stages(model_, {std::from_range, values_ | std::views::keys}, feeds, reference_.settingsWith({}),
                      {std::from_range, exposed_});
        while (stages.loadNext(progress)) {
            const Progress part = stages.partOf(progress);
            std::map<std::pair<std::size_t, ValueId>, Deviation> deviations;
            for (std::size_t index = 0; const auto [run, layers] : std::views::enumerate(layersOfRuns))
                for (const Feed weights = disturbedWeights(layers, stages); const std::size_t set : sets)
                    for (const Progress now = part.as("Weighing the layers", index, feeds.size());
                         const auto& [id, result] : stages.run(index++, weights, now))
                        if (run == 0)
                            deviations.try_emplace({set, id}, *result, values_.at(id), mix(set, id.index));
                        else
                            changesShapes |= !deviations.at({set, id}).addTo(sketches[run - 1], *result);
        }
        return sketches;
    }

    void addEstimates(const std::vector<std::array<std::size_t, 2>>& pairs, const std::vector<CountSketch>& sketches,
                      std::size_t sets) {
        const auto productOf = [&](std::size_t a, std::size_t b) {
            return std::inner_product(sketches[a].begin(), sketches[a].end(), sketches[b].begin(), 0.0) /
                   static_cast<double>(sets);
        };
        std::vector<double> lengths;
        for (std::size_t run = 0; run < runs_; ++run)
            lengths.push_back(std::sqrt(productOf(run, run)));
        std::map<std::array<std::size_t, 2>, std::pair<double, int>> common;
        for (const auto& pair : pairs)
            if (auto& [product, layers] = common[pair]; layers++ == 0)
                product = productOf(pair[0], pair[1]);
        for (const auto [pair, share, sum, weight] : std::views::zip(pairs, shares_, sums_, weights_)) {
            // An estimate counts the less, the more the other layers have moved its runs. None is 0 for that reason.
            const double noise = lengths[pair[0]] * lengths[pair[1]] / (share * share);
            const double estimate = common[pair].first / common[pair].second / (share * share);
            const double own = pair[0] == pair[1] ? 1 : 1 / (noise * noise + 1e-60);
            sum += own * std::max(estimate, 0.01 * noise);
            weight += own;
        }
    }

    std::vector<double> estimates() const {
        return {std::from_range, std::views::zip_transform(std::divides(), sums_, weights_)};
    }

    /// Sets the shares so that all layers would move the outputs alike.
    void equalise() {
        std::vector<double> effects = estimates();
        for (auto [effect, share] : std::views::zip(effects, shares_))
            effect = (std::isfinite(effect) ? effect * share * share : 1) + 1e-60;
        std::vector<double> sorted = effects;
        std::ranges::sort(sorted);
        for (auto [effect, share] : std::views::zip(effects, shares_))
            share *= std::clamp(std::sqrt(sorted[sorted.size() / 2] / effect), 0.05, 2.5);
    }

    const std::vector<Disturbance>& disturbances_;
    const Reference& reference_;
    Model model_;
    /// The values whose deviation counts, and for each whether it is measured as class scores.
    std::map<ValueId, bool> values_;
    std::size_t runs_ = 0;
    std::size_t setsInRound_ = 0;
    // These are by layer.
    std::vector<ValueId> exposed_;
    /// The part of the way to the rounded weights that a run takes.
    std::vector<double> shares_;
    std::vector<double> sums_;
    std::vector<double> weights_;
};

/// The nodes whose floats go into integers or into a selection, and so may decide a size, as the durations of a speech
/// synthesiser do.
std::set<NodeId> nodesBeforeDecisions(const Model& model) {
    const Order order(model);
    std::set<NodeId> found;
    for (const NodeId id : order.nodesOf(Model::mainGraph) | std::views::reverse) {
        const Node& node = model[id];
        const bool decides = model.operatorOf(node).has(trait::selects) ||
                             (node.is("Cast") && node.output(0) && !isFloating(model[node.output(0)].facts.type));
        if ((!decides && !found.contains(id)) || node.is("Shape") || node.is("Size"))
            continue;
        for (const auto* values : {&node.inputs, &order.captures(id)})
            for (const ValueId input : *values)
                if (input && model[input].producer)
                    found.insert(model[input].producer);
    }
    return found;
}

} // namespace

std::vector<double> lossesOf(const std::vector<Disturbance>& disturbances, const Reference& reference,
                             bool byClassScores, double work, const Progress& progress) {
    if (disturbances.empty())
        return {};
    SensitivityTrials trials(disturbances, reference, byClassScores, work);
    std::vector<double> losses = trials.losses(progress);
    if (!trials.changesShapes)
        return losses;
    // The other layers are weighed again without those that may have changed the shapes, which then rank above all.
    const std::set<NodeId> deciding = nodesBeforeDecisions(reference.model);
    const auto decides = [&](const Disturbance& one) {
        return std::ranges::any_of(one.layer->nodes(), [&](NodeId id) {
            return deciding.contains(reference.model.ownerIn(Model::mainGraph, id));
        });
    };
    const std::vector others(std::from_range, disturbances | std::views::filter(std::not_fn(decides)));
    if (others.empty() || others.size() == disturbances.size())
        return losses;
    const std::vector<double> own =
        SensitivityTrials(others, reference, byClassScores, work).losses(progress.as("Weighing the layers"));
    constexpr double farAbove = 1e12;
    const double highest = farAbove * std::ranges::max(own);
    for (auto next = own.begin(); auto [loss, one] : std::views::zip(losses, disturbances))
        loss = decides(one) ? highest : *next++;
    return losses;
}

} // namespace fuselens
