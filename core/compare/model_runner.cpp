#include "core/compare/model_runner.h"

#include "core/run/samples/input_files.h"

#include <algorithm>

namespace fuselens {

ModelRunner::ModelRunner(const Model& model, const std::vector<std::string>& probes, const ComparisonOptions& options)
    : model_(model), options_(options),
      runnable_(Runnable::inFile(model, folder_.path() / "model.onnx", probes, options.progress)),
      runtime_(options.runtime) {}

Outputs ModelRunner::run(const Feed& given, std::string_view subject, const Sizes& avoid) {
    const Dimensions dimensions(model_, fixedSizes(model_, model_, {}, given));
    std::vector<Sizes> candidates = dimensions.candidates(0);
    if (!avoid.empty())
        candidates.append_range(dimensions.candidates(1));
    const auto isAvoided = [&](const Sizes& sizes) {
        return std::ranges::any_of(sizes, [&](const auto& size) { return std::ranges::contains(avoid, size); });
    };
    if (!std::ranges::all_of(candidates, isAvoided))
        std::erase_if(candidates, isAvoided);
    Outputs outputs;
    firstThatRuns(candidates, subject, [&](const Sizes& sizes) {
        outputs = runtime_.run(runnable_.model, generateInputs(model_, sizes, given),
                               [&] { options_.progress("Running the model", 0, 0); });
    });
    return outputs;
}

std::string failureOnInputs(const Model& before, const Model& edited, const ComparisonOptions& options) {
    const auto failureOf = [](ModelRunner& runner, const Feed& set) -> std::string {
        try {
            runner.run(set, "it");
            return "";
        } catch (const NoSizeRuns& failure) {
            return failure.cause();
        } catch (const Error&) {
            return ""; // it does not load, or passes a limit
        }
    };
    const std::vector<Feed> sets = inputsThatFit(options.inputs, edited);
    if (sets.empty())
        return "";
    ModelRunner runner(edited, {}, options);
    for (const auto [index, set] : std::views::enumerate(sets)) {
        const std::string failure = failureOf(runner, set);
        if (failure.empty())
            continue;
        const std::vector<Feed> earlier = inputsThatFit({set}, before);
        if (ModelRunner old(before, {}, options);
            earlier.empty() || earlier.front().size() < set.size() || failureOf(old, earlier.front()).empty())
            return formatted("it fails on {}. {}",
                             sets.size() == 1 ? "your inputs" : formatted("set {} of your inputs", index + 1), failure);
    }
    return "";
}

} // namespace fuselens
