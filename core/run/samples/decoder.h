// Runs a language model with a cache as it is run in use: on a prompt, and then on one token at a time, each on the
// cache that the run before gave. Errors pile up in that cache, and a runtime takes other kernels for single tokens, so
// one run on a whole text would miss faults that users meet.
#pragma once

#include "core/run/loaded_model.h"
#include "core/run/samples/token_inputs.h"

namespace fuselens {

class Decoder {
public:
    /// Nothing unless the model takes any number of tokens, and gives back each part of the cache that it takes. The
    /// model must outlive the result.
    static std::optional<Decoder> of(const Model& model);

    /// Whether the feed is one sequence without padding, on an empty cache.
    bool isPrompt(const Feed& feed) const;
    Integers tokensOf(const Feed& prompt) const { return prompt.at(tokens_.name())->integers(); }
    /// The inputs that give `token` to the model after a run on `before`, which gave `results`.
    Feed after(const Feed& before, const Outputs& results, std::int64_t token) const;

    /// Gives the last few tokens of the prompt one at a time. The results look like those of one run on all of it.
    Outputs runAsInUse(const LoadedModel& loaded, const Feed& prompt, const Progress& progress) const;
    /// Prompts that the model writes itself, by sampling from its scores. Random ids would be text that it never sees.
    /// Empty if the model gives no scores for its tokens, needs other inputs beside them, or does not run.
    std::vector<Feed> ownTexts(const LoadedModel& loaded, int count, const Progress& progress) const;

private:
    explicit Decoder(const Model& model, ValueId ids) : model_(model), tokens_(model, model[ids].name) {}

    bool pairCaches();
    std::int64_t pastOf(const Feed& feed) const;
    Integers sampledText(const LoadedModel& loaded, unsigned seed, const Progress& progress) const;

    const Model& model_;
    TokenInputs tokens_;
    /// For each input of the cache, the place of the output that continues it.
    std::map<ValueId, std::size_t> caches_;
};

} // namespace fuselens
