#include "core/run/measures/worst_samples.h"

#include "core/base/json.h"
#include "core/model/graph/source.h"
#include "core/run/inputs/tokenizer.h"
#include "core/run/samples/token_inputs.h"

#include <absl/strings/str_replace.h>

#include <cmath>
#include <utility>

namespace fuselens {
namespace {

std::string onOneLine(const std::string& text) {
    return absl::StrReplaceAll(text, {{"\n", "↵"}});
}

SampleOrigin originOf(const WorstSample& sample, std::span<const SampleOrigin> rows) {
    if (rows.empty() || (!sample.change && rows.size() > 1)) {
        const std::string set =
            rows.empty() ? formatted("set {}", sample.set + 1) : "the batch of " + rows.front().name;
        return {sample.samples > 1 ? formatted("{}, sample {}", set, sample.sample + 1) : set};
    }
    SampleOrigin origin = rows[sample.sample * rows.size() / sample.samples];
    if (const std::size_t inRow = sample.samples / rows.size(); inRow > 1)
        origin.name += formatted(", {} {}", origin.text.empty() ? "sample" : "token", sample.sample % inRow + 1);
    return origin;
}

std::string nameOfClass(const Json& labels, std::size_t index, std::size_t classes) {
    const std::string key = std::to_string(index);
    const bool isNamed = labels.size() == classes && labels.contains(key) && labels[key].is_string();
    return isNamed ? quote(labels[key].get<std::string>()) : "class " + key;
}

/// If the sample is one token, this shows the text up to it, and choices among tokens as text.
void describeToken(WorstSample& sample, const Tensor& ids, const TokenInputs& tokens, Tokenizer& tokenizer) {
    constexpr std::size_t tokensShown = 24;
    const std::size_t position = sample.sample % ids.dims.back();
    const std::size_t shown = std::min(position + 1, tokensShown);
    const Integers all = ids.integers();
    const auto end = all.begin() + static_cast<std::ptrdiff_t>(sample.sample + 1);
    sample.origin.text =
        (shown <= position ? "…" : "") + tokenizer.decode({end - static_cast<std::ptrdiff_t>(shown), end});
    if (std::cmp_equal(sample.change->classes, tokens.vocabulary()))
        for (auto [choice, answer] : std::views::zip(sample.change->choices, sample.answers))
            answer = quote(onOneLine(tokenizer.decode({static_cast<std::int64_t>(choice)})));
}

void describeTokens(std::vector<WorstSample>& samples, const Model& model, const std::vector<Feed>& sets,
                    const Publisher& publisher, const Progress& progress) try {
    const std::vector<ValueId> inputs = TokenInputs::candidatesIn(model);
    const auto file = publisher.settings({"tokenizer.json"});
    if (inputs.size() != 1 || !file)
        return;
    const TokenInputs tokens(model, model[inputs.front()].name);
    std::optional<Tokenizer> tokenizer;
    for (WorstSample& sample : samples)
        if (const Tensor& ids = *sets[sample.set].at(tokens.name());
            sample.change && !ids.dims.empty() && std::cmp_equal(ids.count(), sample.samples))
            describeToken(sample, ids, tokens, tokenizer ? *tokenizer : tokenizer.emplace(*file, progress));
} catch (const Error&) {
    return; // without a tokenizer, the numbers have to do
}

} // namespace

std::string WorstSample::verdict() const {
    if (!change)
        return "cosine " + cosineText(cosine);
    const auto answer = [this](std::size_t side) {
        return formatted("{} ({})", answers.at(side), percentText(change->confidences.at(side)));
    };
    return formatted("{} became {}", answer(0), std::isfinite(change->divergence) ? answer(1) : "no answer");
}

void describeSamples(std::vector<WorstSample>& samples, const Model& model, const std::vector<Feed>& sets,
                     const RunSettings& settings) {
    if (samples.empty())
        return;
    const Inputs none{.publisher = {{model.source().path}, ""}};
    const Inputs& inputs = settings.origins ? *settings.origins : none;
    const Json labels = inputs.publisher.entry("config.json", "id2label");
    for (WorstSample& sample : samples) {
        sample.origin = originOf(sample, inputs.originsOf(sets[sample.set]));
        if (sample.change)
            for (auto [choice, answer] : std::views::zip(sample.change->choices, sample.answers))
                answer = nameOfClass(labels, choice, sample.change->classes);
    }
    describeTokens(samples, model, sets, inputs.publisher, settings.progress);
    for (WorstSample& sample : samples)
        sample.origin.text = onOneLine(sample.origin.text);
}

} // namespace fuselens
