#include "core/run/samples/decoder.h"

#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace fuselens {
namespace {

constexpr std::int64_t singleTokens = 16;
constexpr std::int64_t tokensInOwnText = 64;

/// "0.key" of both "past_key_values.0.key" and "present.0.key".
std::string_view fromFirstDigit(std::string_view name) {
    return name.substr(std::min(name.find_first_of("0123456789"), name.size()));
}

/// Appends the results for further tokens to those so far, of the shape [1, tokens, …]. Any other result is replaced.
void appendTokens(Tensor& all, Tensor more) {
    const auto restOf = [](const Tensor& tensor) { return tensor.dims | std::views::drop(2); };
    if (all.dims.size() == 3 && all.dims[0] == 1 && std::ranges::equal(restOf(all), restOf(more))) {
        all.dims[1] += more.dims[1];
        std::get<std::string>(all.data) += more.bytes();
    } else {
        all = std::move(more);
    }
}

/// Draws a token by the softmax of the scores for the last position.
std::int64_t drawToken(const Tensor& scores, std::int64_t vocabulary, Random& random) {
    const std::vector<double> all = scores.numbers();
    const auto last = std::span(all).last(scores.dims.back()).first(vocabulary);
    constexpr std::int64_t steps = 1 << 30;
    // The largest score after adding Gumbel noise has just that distribution.
    std::vector<double> noisy;
    for (const double score : last)
        noisy.push_back(score - std::log(-std::log((static_cast<double>(random.below(steps)) + 0.5) / steps)));
    return std::ranges::max_element(noisy) - noisy.begin();
}

} // namespace

std::optional<Decoder> Decoder::of(const Model& model) {
    const std::vector<ValueId> ids = TokenInputs::candidatesIn(model);
    if (ids.size() != 1 || model[ids.front()].facts.shape->back().value())
        return {};
    Decoder decoder(model, ids.front());
    return decoder.pairCaches() ? std::optional(decoder) : std::nullopt;
}

/// Pairs them by the numbers in their names, or else takes the last outputs in their order.
bool Decoder::pairCaches() {
    const std::vector<ValueId>& outputs = model_[Model::mainGraph].outputs;
    std::vector<ValueId> inputs = model_[Model::mainGraph].inputs;
    std::erase_if(inputs, [this](ValueId id) { return !cacheAxisOf(model_[id]); });
    if (inputs.empty() || inputs.size() >= outputs.size())
        return false;
    std::multimap<std::string_view, std::size_t> places;
    for (const auto [place, id] : std::views::enumerate(outputs))
        places.emplace(fromFirstDigit(model_[id].name), place);
    for (const auto [index, id] : std::views::enumerate(inputs)) {
        const std::string_view key = fromFirstDigit(model_[id].name);
        const std::size_t place = caches_[id] =
            !key.empty() && places.count(key) == 1 ? places.find(key)->second : outputs.size() - inputs.size() + index;
        const Facts& output = model_[outputs[place]].facts;
        if (output.type != model_[id].facts.type || (output.shape && output.rank() != model_[id].facts.rank()))
            return false;
    }
    return true;
}

std::int64_t Decoder::pastOf(const Feed& feed) const {
    const Value& cache = model_[caches_.begin()->first];
    return feed.at(cache.name)->dims.at(*cacheAxisOf(cache));
}

bool Decoder::isPrompt(const Feed& feed) const {
    if (!feed.contains(tokens_.name()) || feed.at(tokens_.name())->count() == 0)
        return false;
    const Feed plain = tokens_.feed(tokensOf(feed), {});
    return std::ranges::all_of(std::views::keys(caches_),
                               [&](ValueId id) { return plain.contains(model_[id].name); }) &&
           std::ranges::all_of(plain, [&](const auto& input) {
               const auto given = feed.find(input.first);
               return given != feed.end() && given->second->dims == input.second->dims &&
                      given->second->bytes() == input.second->bytes();
           });
}

Feed Decoder::after(const Feed& before, const Outputs& results, std::int64_t token) const {
    Feed feed = tokens_.feed({token}, {.past = pastOf(before) + before.at(tokens_.name())->count()});
    for (const auto& [id, place] : caches_)
        feed[model_[id].name] = std::make_shared<Tensor>(results.at(place));
    feed.insert(before.begin(), before.end());
    return feed;
}

Outputs Decoder::runAsInUse(const LoadedModel& loaded, const Feed& prompt, const Progress& progress) const {
    const Integers ids = tokensOf(prompt);
    const auto first = ids.end() - std::min(singleTokens, std::ssize(ids) / 2);
    Feed feed = tokens_.feed({ids.begin(), first}, {});
    feed.insert(prompt.begin(), prompt.end());
    Outputs all = loaded.run(feed, progress, RunMode::Deployed);
    for (const std::int64_t token : std::span(first, ids.end())) {
        feed = after(feed, all, token);
        Outputs more = loaded.run(feed, progress, RunMode::Deployed);
        for (std::size_t place = 0; place < all.size(); ++place)
            if (std::ranges::contains(std::views::values(caches_), place))
                all[place] = std::move(more[place]);
            else
                appendTokens(all[place], std::move(more[place]));
    }
    return all;
}

Integers Decoder::sampledText(const LoadedModel& loaded, unsigned seed, const Progress& progress) const {
    Random random(seed);
    const std::int64_t vocabulary = tokens_.vocabulary();
    const std::int64_t length =
        tokens_.mostTokens() > 0 ? std::min(tokens_.mostTokens(), tokensInOwnText) : tokensInOwnText;
    Integers ids{random.below(vocabulary)};
    for (Feed feed = tokens_.feed(ids, {}); std::ssize(ids) < length;) {
        const Outputs results = loaded.run(feed, progress, RunMode::Deployed);
        const Tensor& scores = results.front();
        if (!isFloating(scores.type) || scores.dims.empty() || scores.count() == 0 || scores.dims.back() != vocabulary)
            return {};
        ids.push_back(drawToken(scores, vocabulary, random));
        feed = after(feed, results, ids.back());
    }
    return ids;
}

std::vector<Feed> Decoder::ownTexts(const LoadedModel& loaded, int count, const Progress& progress) const try {
    std::vector<Feed> prompts;
    for (int index = 0; index < count && tokens_.vocabulary() < INT64_MAX; ++index) {
        progress("Letting the model write text", index, count);
        const Integers ids = sampledText(loaded, index + 1, progress.as("Letting the model write text", index, count));
        if (ids.empty())
            return {};
        prompts.push_back(tokens_.feed(ids, {}));
    }
    return prompts;
} catch (const Refusal&) {
    return {};
}

} // namespace fuselens
