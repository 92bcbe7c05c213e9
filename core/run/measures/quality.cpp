#include "core/run/measures/quality.h"

#include "core/run/measures/quality_meter.h"
#include "core/run/samples/decoder.h"
#include "core/run/samples/samples.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

constexpr int generatedSets = 8;
constexpr int ownTexts = 4;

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
         {0, 200},
         "DB",
         "The ratio of signal to noise that every output must keep on every set of inputs",
         [](double decibels) { return formatted("{:.1f} dB", decibels); }},
    }};
    return all;
}

Quality Quality::of(const Model& first, const Model& second, const RunSettings& settings, const Budgets& budgets) {
    const std::vector<ValueId>& outputs = first[Model::mainGraph].outputs;
    std::vector<std::size_t> placesInSecond;
    for (const ValueId id : outputs)
        placesInSecond.push_back(placeOfOutput(second, first[id].name));
    const auto [sets, source] = setsToMeasureOn(first, second, settings);
    QualityMeter meter(first, outputs, {.budgets = budgets, .source = source});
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
        for (const auto [index, place] : std::views::enumerate(placesInSecond))
            meter.add(set, feed, index, want.at(index), got.at(place));
    }
    return meter.result(sets, settings);
}

bool Quality::meets(const Figure& figure) const {
    const auto budget = budgets.find(figure.measure);
    return budget == budgets.end() ||
           (traitsOf(figure.measure).isHigherBetter ? figure.value >= budget->second : figure.value <= budget->second);
}

std::string Quality::figuresText() const {
    constexpr std::ptrdiff_t outputsListed = 5;
    constexpr std::array titles{"Measures:\n", "Measures on generated inputs; your own would say more:\n",
                                "Measures on text that the first model wrote:\n"};
    std::string text = titles.at(static_cast<std::size_t>(source));
    auto byOutput =
        figures | std::views::chunk_by([](const Figure& a, const Figure& b) { return a.output == b.output; });
    const auto hasClasses = [](const auto& some) {
        return std::ranges::contains(some, Measure::Top1, &Figure::measure);
    };
    // A decoder has dozens of outputs for its cache, which say little beside its scores.
    const bool listsOnlyScores = std::ranges::distance(byOutput) > outputsListed && hasClasses(figures);
    std::ptrdiff_t outputs = 0;
    std::size_t unlisted = 0;
    for (const auto own : byOutput) {
        const bool isListed = (!listsOnlyScores || hasClasses(own)) && ++outputs <= outputsListed;
        if (!isListed && std::ranges::all_of(own, [this](const Figure& one) { return meets(one); })) {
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
