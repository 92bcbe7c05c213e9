#include "core/run/measures/quality_meter.h"

#include "core/model/shapes/input_roles.h"
#include "core/run/measures/closeness.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace fuselens {
namespace {

constexpr std::size_t worstListed = 5;
/// How many standard deviations a 95% interval reaches to each side.
/// Turns scores into probabilities with a softmax, unless they are probabilities already.
std::vector<double> probabilitiesOf(std::vector<double> scores, bool areProbabilities) {
    if (!areProbabilities)
        for (const double top = std::ranges::max(scores); double& score : scores)
            score = std::exp(score - top);
    for (const double sum = std::reduce(scores.begin(), scores.end()); double& score : scores)
        score /= sum;
    return scores;
}

const Node* softmaxOf(const Model& model, ValueId output) {
    const Node* node = model.producerOf(output);
    return node && (node->is("Softmax") || node->is("LogSoftmax")) ? node : nullptr;
}

/// Whether the name of an output, or the node that gives it, says that it holds a score for each class.
bool holdsClassScores(const Model& model, ValueId output) {
    return isFloating(model[output].facts.type) && !mentions(model[output].name, {"attention", "box"}) &&
           (softmaxOf(model, output) || mentions(model[output].name, {"logit", "prob", "softmax", "class"}));
}

/// For scores of the shape [batch, tokens, classes]: the input's mask of real tokens, or nothing.
std::vector<double> tokenMaskFor(const Model& model, const Feed& feed, const Tensor& scores) {
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (const auto given = feed.find(model[id].name);
            isMask(model[id]) && given != feed.end() && scores.dims.size() == 3 &&
            std::ranges::equal(given->second->dims, scores.dims | std::views::take(2)))
            return given->second->numbers();
    return {};
}

} // namespace

std::array<double, 2> intervalOfShare(double share, double count, double z) {
    const double pull = z * z / count;
    const double reach = z * std::sqrt(share * (1 - share) / count + pull / (4 * count));
    return {std::max(0.0, (share + pull / 2 - reach) / (1 + pull)),
            std::min(1.0, (share + pull / 2 + reach) / (1 + pull))};
}

std::size_t classAxisOf(const Model& model, ValueId scores, std::int64_t rank) {
    const Node* softmax = softmaxOf(model, scores);
    const std::int64_t usual = rank >= 4 ? 1 : -1;
    const std::int64_t axis = softmax && softmax->opset >= 13 ? softmax->integer("axis", -1) : usual;
    return axis < 0 ? axis + rank : axis;
}

std::vector<ValueId> classScoresAmong(const Model& model, std::vector<ValueId> values, const Budgets& budgets) {
    std::erase_if(values, [&](ValueId id) { return !isFloating(model[id].facts.type); });
    std::vector<ValueId> scores = values;
    std::erase_if(scores, [&](ValueId id) { return !holdsClassScores(model, id); });
    if (scores.empty() && !values.empty() && (budgets.contains(Measure::Top1) || budgets.contains(Measure::Kl)))
        scores.push_back(values.front());
    return scores;
}

/// Adds up the runs of one output.
class QualityMeter::OutputQuality {
public:
    OutputQuality(const Model& model, ValueId output, bool hasClasses)
        : model_(model), output_(output), hasClasses_(hasClasses) {}

    void add(std::size_t set, const Feed& feed, const Tensor& want, const Tensor& got, Quality& quality) {
        if (want.type == ElementType::Unknown &&
            (quality.budgets.contains(Measure::Cosine) || quality.budgets.contains(Measure::Snr)))
            throw Error("the output {} is no tensor, so no budget can hold for it", quote(model_[output_].name));
        if (want.type == ElementType::Unknown || (want.count() == 0 && got.dims == want.dims))
            return;
        const Closeness closeness = Closeness::of(want, got);
        cosines_.push_back(closeness.cosine);
        sets_.push_back(set);
        // Equal results have no noise at all, and JSON has no infinity.
        const double highestSnr = traitsOf(Measure::Snr).range[1];
        snrs_.push_back(std::clamp(-20 * std::log10(closeness.relativeError), -highestSnr, highestSnr));
        if (hasClasses_ && isFloating(want.type) && !want.dims.empty() && want.count() > 0)
            addChoices(set, tokenMaskFor(model_, feed, want), want, got, quality.worst);
    }

    void addFigures(Quality& quality) const {
        const std::string& name = model_[output_].name;
        if (const auto count = static_cast<double>(samples_); samples_ > 0) {
            const double share = static_cast<double>(kept_) / count;
            quality.figures.push_back({name, Measure::Top1, share, intervalOfShare(share, count, z95), samples_});
            const double mean = divergences_ / count;
            const double variance = std::max(0.0, squares_ / count - mean * mean);
            const double reach = samples_ > 1 && std::isfinite(mean) ? z95 * std::sqrt(variance / (count - 1)) : 0;
            quality.figures.push_back({name, Measure::Kl, mean, {std::max(0.0, mean - reach), mean + reach}, samples_});
        }
        for (const auto& [measure, all] : {std::pair{Measure::Cosine, &cosines_}, {Measure::Snr, &snrs_}})
            if (!all->empty()) {
                const auto [worst, best] = std::ranges::minmax(*all);
                quality.figures.push_back({name, measure, worst, {worst, best}, all->size()});
            }
    }

    /// The sets with the lowest cosine.
    std::vector<WorstSample> worstSets() const {
        std::vector<WorstSample> worst;
        for (const auto [set, cosine] : std::views::zip(sets_, cosines_))
            if (cosine < 1)
                worst.push_back({.output = model_[output_].name, .set = set, .cosine = cosine});
        std::ranges::stable_sort(worst, {}, &WorstSample::cosine);
        worst.resize(std::min(worst.size(), worstListed));
        return worst;
    }

    double lowestCosine() const { return std::ranges::fold_left(cosines_, 1.0, std::ranges::min); }

private:
    void addChoices(std::size_t set, const std::vector<double>& mask, const Tensor& want, const Tensor& got,
                    std::vector<WorstSample>& worst) {
        const std::size_t axis = classAxisOf(model_, output_, std::ssize(want.dims));
        const std::size_t classes = want.dims.at(axis);
        const std::size_t stride =
            std::ranges::fold_left(want.dims | std::views::drop(axis + 1), 1UZ, std::multiplies());
        const std::vector<double> wanted = want.numbers();
        const std::vector<double> given =
            got.dims == want.dims && isFloating(got.type) ? got.numbers() : std::vector<double>(wanted.size(), NAN);
        for (std::size_t sample = 0; classes > 1 && sample < wanted.size() / classes; ++sample) {
            const auto scoresIn = [&](const std::vector<double>& all) {
                const auto rest = std::span(all).subspan(sample / stride * stride * classes + sample % stride);
                return std::vector(std::from_range, rest | std::views::stride(stride) | std::views::take(classes));
            };
            if (!mask.empty() && stride == 1 && mask[sample] == 0)
                continue;
            if (const auto change = addSample(scoresIn(wanted), scoresIn(given))) {
                const auto divergenceOf = [](const WorstSample& one) { return one.change->divergence; };
                worst.insert(std::ranges::upper_bound(worst, change->divergence, std::greater(), divergenceOf),
                             {model_[output_].name, set, sample, wanted.size() / classes, change});
                worst.resize(std::min(worst.size(), worstListed));
            }
        }
    }

    /// A sample for which the first model has no answer does not count. If only the second has none, it is lost.
    std::optional<WorstSample::Change> addSample(const std::vector<double>& want, const std::vector<double>& got) {
        const auto hasNaN = [](const auto& all) {
            return std::ranges::any_of(all, [](double x) { return std::isnan(x); });
        };
        const bool areProbabilities = sumsToOne(want);
        const std::vector<double> p = probabilitiesOf(want, areProbabilities);
        const std::vector<double> q = probabilitiesOf(got, areProbabilities);
        if (hasNaN(p))
            return {};
        double divergence = 0;
        for (const auto [first, second] : std::views::zip(p, q))
            divergence += first > 0 && first != second ? first * std::log(first / std::max(second, 1e-30)) : 0;
        divergence = hasNaN(q) ? HUGE_VAL : std::max(divergence, 0.0);
        const std::size_t before = std::ranges::max_element(want) - want.begin();
        const std::size_t after = std::ranges::max_element(got) - got.begin();
        ++samples_;
        divergences_ += divergence;
        squares_ += divergence * divergence;
        if (before == after && !hasNaN(q)) {
            ++kept_;
            return {};
        }
        return WorstSample::Change{{before, after}, {p[before], q[after]}, divergence, want.size()};
    }

    const Model& model_;
    ValueId output_;
    bool hasClasses_;
    /// One for each set that gave results.
    std::vector<std::size_t> sets_;
    std::vector<double> cosines_;
    std::vector<double> snrs_;
    std::size_t samples_ = 0;
    std::size_t kept_ = 0;
    double divergences_ = 0;
    double squares_ = 0;
};

QualityMeter::QualityMeter(const Model& model, const std::vector<ValueId>& values, Quality start)
    : model_(model), quality_(std::move(start)) {
    const std::vector<ValueId> scores = classScoresAmong(model, values, quality_.budgets);
    for (const ValueId id : values)
        outputs_.emplace_back(model, id, std::ranges::contains(scores, id));
}

QualityMeter::~QualityMeter() = default;

void QualityMeter::add(std::size_t set, const Feed& feed, std::size_t value, const Tensor& want, const Tensor& got) {
    outputs_.at(value).add(set, feed, want, got, quality_);
}

Quality QualityMeter::result(const std::vector<Feed>& sets, const RunSettings& settings) const {
    Quality quality = quality_;
    for (const OutputQuality& output : outputs_)
        output.addFigures(quality);
    for (const Measure measure : std::views::keys(quality.budgets))
        if (!std::ranges::contains(quality.figures, measure, &Quality::Figure::measure))
            throw Error("no output gave results that {} could hold for", traitsOf(measure).option());
    if (!std::ranges::contains(quality.figures, Measure::Top1, &Quality::Figure::measure) &&
        quality.source == Quality::Source::User && sets.size() > 1 && !outputs_.empty())
        quality.worst = std::ranges::min_element(outputs_, {}, &OutputQuality::lowestCosine)->worstSets();
    describeSamples(quality.worst, model_, sets, settings);
    return quality;
}

} // namespace fuselens
