#include "core/run/samples/samples.h"

#include "core/run/inputs/arrays.h"
#include "core/run/inputs/input_files.h"
#include "core/run/samples/decoder.h"
#include "core/run/samples/model_inputs.h"
#include "core/run/samples/realistic_sizes.h"

#include <algorithm>

namespace fuselens {

std::vector<Feed> samplesFor(const Model& model, const RunSettings& settings, int count) {
    std::optional<LoadedModel> loaded;
    std::vector<Feed> sets;
    InputStyle style{.mayPad = false};
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (holdsTokenTypes(model[id]) && !settings.inputs.empty())
            style.settings[model[id].name] = 0;
    const std::vector<std::string> required = requiredInputsOf(model);
    for (const Feed& given : settings.inputs.empty() ? std::vector<Feed>(1) : settings.inputs) {
        const Sizes fixed = fixedSizes(model, model, settings.dims, given);
        if (!given.empty() && std::ranges::all_of(required, [&](const auto& name) { return given.contains(name); })) {
            sets.push_back(given);
            continue;
        }
        const std::vector<Sizes> candidates = realisticSizes(model, fixed);
        Sizes sizes = candidates.front();
        // Only a run can tell which of several sizes a model takes.
        if (std::ranges::count(candidates, sizes) != std::ssize(candidates)) {
            if (!loaded)
                loaded.emplace(model, settings);
            sizes = firstThatRuns(candidates, "the model", [&](const Sizes& some) {
                loaded->run(realisticInputs(model, some, given), settings.progress.as("Choosing sizes"));
            });
        }
        for (style.index = 0; style.index < (settings.inputs.empty() ? count : 1); ++style.index)
            sets.push_back(realisticInputs(model, sizes, given, style));
    }
    return sets;
}

std::vector<Feed> ownTextsOf(const Model& model, const RunSettings& settings, int count) {
    const auto decoder = Decoder::of(model);
    if (!decoder || !settings.inputs.empty() || !settings.dims.empty())
        return {};
    return decoder->ownTexts({model, settings}, count, settings.progress);
}

Outputs runOnSample(const Model& model, const LoadedModel& loaded, const Feed& given, std::string_view subject,
                    const Progress& progress, const Sizes& avoid) {
    const Dimensions dimensions(model, fixedSizes(model, model, {}, given));
    std::vector<Sizes> candidates = dimensions.candidates(0);
    if (!avoid.empty())
        candidates.append_range(dimensions.candidates(1));
    const auto isAvoided = [&](const Sizes& sizes) {
        return std::ranges::any_of(sizes, [&](const auto& size) { return std::ranges::contains(avoid, size); });
    };
    if (!std::ranges::all_of(candidates, isAvoided))
        std::erase_if(candidates, isAvoided);
    Outputs outputs;
    firstThatRuns(candidates, subject,
                  [&](const Sizes& sizes) { outputs = loaded.run(generateInputs(model, sizes, given), progress); });
    return outputs;
}

std::string failureOnInputs(const Model& before, const Model& edited, const RunSettings& settings) {
    const auto failureOf = [&](const Model& model, const LoadedModel& loaded, const Feed& set) -> std::string {
        try {
            runOnSample(model, loaded, set, "it", settings.progress);
            return "";
        } catch (const NoSizeRuns& failure) {
            return failure.cause();
        } catch (const Error&) {
            return ""; // it does not load, or passes a limit
        }
    };
    const std::vector<Feed> sets = inputsThatFit(settings.inputs, edited);
    if (sets.empty())
        return "";
    const LoadedModel loaded(edited, settings);
    for (const auto [index, set] : std::views::enumerate(sets)) {
        const std::string failure = failureOf(edited, loaded, set);
        if (failure.empty())
            continue;
        if (const std::vector<Feed> earlier = inputsThatFit({set}, before);
            earlier.empty() || earlier.front().size() < set.size() ||
            failureOf(before, {before, settings}, earlier.front()).empty())
            return formatted("it fails on {}. {}",
                             sets.size() == 1 ? "your inputs" : formatted("set {} of your inputs", index + 1), failure);
    }
    return "";
}

} // namespace fuselens
