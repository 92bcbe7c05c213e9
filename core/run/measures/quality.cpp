#include "core/run/measures/quality.h"

#include "core/run/measures/closeness.h"
#include "core/run/samples/decoder.h"
#include "core/run/samples/samples.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace fuselens {
namespace {

constexpr int generatedSets = 8;
constexpr int ownTexts = 4;
constexpr std::size_t worstListed = 5;
/// How many standard deviations a 95% interval reaches to each side.
constexpr double z95 = 1.96;
/// Equal results have no noise at all, and JSON has no infinity.
constexpr double highestSnr = 200;

/// Wilson's interval, which stays honest for few samples and for shares near 1.
std::array<double, 2> intervalOfShare(double share, double count) {
    const double pull = z95 * z95 / count;
    const double reach = z95 * std::sqrt(share * (1 - share) / count + pull / (4 * count));
    return {std::max(0.0, (share + pull / 2 - reach) / (1 + pull)),
            std::min(1.0, (share + pull / 2 + reach) / (1 + pull))};
}

/// Turns scores into probabilities with a softmax, unless they are probabilities already.
std::vector<double> probabilitiesOf(std::vector<double> scores, bool areProbabilities) {
    if (!areProbabilities)
        for (const double top = std::ranges::max(scores); double& score : scores)
            score = std::exp(score - top);
    for (const double sum = std::reduce(scores.begin(), scores.end()); double& score : scores)
        score /= sum;
    return scores;
}

bool sumsToOne(const std::vector<double>& scores) {
    return std::ranges::min(scores) >= 0 && std::abs(std::reduce(scores.begin(), scores.end()) - 1) < 0.01;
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

/// The axis of the classes: that of a Softmax, the channels of a map of pixels, or else the last.
std::size_t classAxisOf(const Model& model, ValueId output, std::int64_t rank) {
    const Node* softmax = softmaxOf(model, output);
    const std::int64_t usual = rank >= 4 ? 1 : -1;
    const std::int64_t axis = softmax && softmax->opset >= 13 ? softmax->integer("axis", -1) : usual;
    return axis < 0 ? axis + rank : axis;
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

/// Adds up the runs of one output.
class OutputQuality {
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
        snrs_.push_back(std::clamp(-20 * std::log10(closeness.relativeError), -highestSnr, highestSnr));
        if (hasClasses_ && isFloating(want.type) && !want.dims.empty() && want.count() > 0)
            addChoices(set, tokenMaskFor(model_, feed, want), want, got, quality.worst);
    }

    void addFigures(Quality& quality) const {
        const std::string& name = model_[output_].name;
        if (const auto count = static_cast<double>(samples_); samples_ > 0) {
            const double share = static_cast<double>(kept_) / count;
            quality.figures.push_back({name, Measure::Top1, share, intervalOfShare(share, count), samples_});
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

/// The outputs that hold class scores. If none says so and a budget asks for them, that is the first of floats.
std::vector<ValueId> classScoresOf(const Model& model, const Budgets& budgets) {
    std::vector<ValueId> floats = model[Model::mainGraph].outputs;
    std::erase_if(floats, [&](ValueId id) { return !isFloating(model[id].facts.type); });
    std::vector<ValueId> scores = floats;
    std::erase_if(scores, [&](ValueId id) { return !holdsClassScores(model, id); });
    if (scores.empty() && !floats.empty() && (budgets.contains(Measure::Top1) || budgets.contains(Measure::Kl)))
        scores.push_back(floats.front());
    return scores;
}

std::size_t placeOfOutput(const Model& model, const std::string& name) {
    const std::vector<ValueId>& outputs = model[Model::mainGraph].outputs;
    const auto found = std::ranges::find_if(outputs, [&](ValueId id) { return model[id].name == name; });
    if (found == outputs.end())
        throw Error("the second model has no output {}", quote(name));
    return found - outputs.begin();
}

/// The user's sets, or else a decoder's own text, or else generated ones.
std::pair<std::vector<Feed>, Quality::Source> setsToMeasureOn(const Model& first, const Model& second,
                                                              RunSettings settings) {
    if (!settings.inputs.empty())
        return {samplesFor(first, settings, 0), Quality::Source::User};
    settings.dims = fixedSizes(first, second, settings.dims, {});
    if (std::vector<Feed> texts = ownTextsOf(first, settings, ownTexts); !texts.empty())
        return {std::move(texts), Quality::Source::OwnText};
    return {samplesFor(first, settings, generatedSets), Quality::Source::Generator};
}

/// Never "100%" unless all are kept.
std::string shareText(double share) {
    return share < 1 ? formatted("{:.4g}%", std::min(99.9, std::round(1000 * share) / 10)) : "100%";
}

std::string figureText(const Quality& quality, const Quality::Figure& figure) {
    const MeasureTraits& traits = traitsOf(figure.measure);
    const auto [low, high] = figure.interval;
    std::string text = formatted("    {}: {}", traits.title, traits.text(figure.value));
    if (figure.measure == Measure::Top1 || figure.measure == Measure::Kl)
        text += formatted(" over {} (95% interval: {} to {})", counted(figure.samples, "sample"), traits.text(low),
                          traits.text(high));
    else if (figure.samples > 1)
        text += formatted(" on the worst of {} sets (best: {})", figure.samples, traits.text(high));
    if (quality.budgets.contains(figure.measure))
        text += formatted("; {} {} {:.10g}", quality.meets(figure) ? "meets" : "misses", traits.option(),
                          quality.budgets.at(figure.measure));
    return text + "\n";
}

} // namespace

const std::array<MeasureTraits, 4>& allMeasures() {
    static const std::array<MeasureTraits, 4> all{{
        {Measure::Top1,
         "top1",
         "first choices kept",
         true,
         {0, 1},
         "SHARE",
         "The share of samples whose most likely class must stay",
         shareText},
        {Measure::Kl,
         "kl",
         "KL divergence",
         false,
         {0, 1000},
         "NATS",
         "The highest mean KL divergence of the class scores",
         [](double nats) { return nats < 10 ? formatted("{:.2g}", nats) : formatted("{:.0f}", nats); }},
        {Measure::Cosine,
         "cosine",
         "cosine",
         true,
         {0, 1},
         "C",
         "The cosine that every output must keep on every set of inputs",
         cosineText},
        {Measure::Snr,
         "snr",
         "signal to noise",
         true,
         {0, highestSnr},
         "DB",
         "The ratio of signal to noise that every output must keep on every set of inputs",
         [](double decibels) { return formatted("{:.1f} dB", decibels); }},
    }};
    return all;
}

Quality Quality::of(const Model& first, const Model& second, const RunSettings& settings, const Budgets& budgets) {
    const std::vector<ValueId> scores = classScoresOf(first, budgets);
    std::vector<OutputQuality> outputs;
    std::vector<std::size_t> placesInSecond;
    for (const ValueId id : first[Model::mainGraph].outputs) {
        outputs.emplace_back(first, id, std::ranges::contains(scores, id));
        placesInSecond.push_back(placeOfOutput(second, first[id].name));
    }
    const auto [sets, source] = setsToMeasureOn(first, second, settings);
    Quality quality{.budgets = budgets, .source = source};
    const std::array decoders{Decoder::of(first), Decoder::of(second)};
    const Runtime runtime(settings.runtime);
    const LoadedModel a(Runnable::inFile(first, settings.progress), runtime);
    const LoadedModel b(Runnable::inFile(second, settings.progress), runtime);
    for (const auto [set, feed] : std::views::enumerate(sets)) {
        settings.progress("Measuring", set, sets.size());
        const Progress progress = settings.progress.as("Measuring", set, sets.size());
        const bool isPrompt = decoders[0] && decoders[1] && decoders[0]->isPrompt(feed);
        const Outputs want =
            isPrompt ? decoders[0]->runAsInUse(a, feed, progress) : a.run(feed, progress, RunMode::Deployed);
        const Outputs got =
            isPrompt ? decoders[1]->runAsInUse(b, feed, progress) : b.run(feed, progress, RunMode::Deployed);
        for (auto [output, wanted, place] : std::views::zip(outputs, want, placesInSecond))
            output.add(set, feed, wanted, got.at(place), quality);
    }
    for (const OutputQuality& output : outputs)
        output.addFigures(quality);
    for (const Measure measure : std::views::keys(budgets))
        if (!std::ranges::contains(quality.figures, measure, &Figure::measure))
            throw Error("no output gave results that {} could hold for", traitsOf(measure).option());
    if (!std::ranges::contains(quality.figures, Measure::Top1, &Figure::measure) && source == Source::User &&
        sets.size() > 1)
        quality.worst = std::ranges::min_element(outputs, {}, &OutputQuality::lowestCosine)->worstSets();
    describeSamples(quality.worst, first, sets, settings);
    return quality;
}

bool Quality::meets(const Figure& figure) const {
    const auto budget = budgets.find(figure.measure);
    return budget == budgets.end() ||
           (traitsOf(figure.measure).isHigherBetter ? figure.value >= budget->second : figure.value <= budget->second);
}

std::string Quality::figuresText() const {
    constexpr std::size_t outputsListed = 5;
    constexpr std::array titles{"Measures:\n", "Measures on generated inputs; your own would say more:\n",
                                "Measures on text that the first model wrote:\n"};
    std::string text = titles.at(static_cast<std::size_t>(source));
    std::size_t outputs = 0;
    std::size_t unlisted = 0;
    for (const auto own :
         figures | std::views::chunk_by([](const Figure& a, const Figure& b) { return a.output == b.output; })) {
        // A decoder has dozens of outputs for its cache.
        if (++outputs > outputsListed && std::ranges::all_of(own, [this](const Figure& one) { return meets(one); })) {
            ++unlisted;
            continue;
        }
        text += formatted("  {}\n", printable(own.front().output));
        for (const Figure& figure : own)
            text += figureText(*this, figure);
    }
    if (unlisted > 0)
        text += formatted("  … and {} more\n", counted(unlisted, "output"));
    return text;
}

std::string Quality::worstTitle() const {
    return worst.front().change ? "First choices that changed the most"
                                : "Lowest cosines of " + quote(worst.front().output);
}

std::string Quality::worstText() const {
    std::string text = worst.empty() ? "" : worstTitle() + ":\n";
    for (const WorstSample& one : worst)
        text += formatted("  {}: {}\n{}", printable(one.origin.name), one.verdict(),
                          one.origin.text.empty() ? "" : formatted("    {}\n", printable(one.origin.text)));
    return text;
}

} // namespace fuselens
