#include "core/compare/whole_model.h"

#include "core/compare/judge.h"
#include "core/model/graph/model.h"
#include "core/run/samples/input_files.h"

namespace fuselens {

std::vector<std::string> interfaceOf(const Model& model) {
    std::vector<std::string> lines;
    for (const ValueId id : model[Model::mainGraph].inputs)
        lines.push_back(formatted("the input {}, {}", model[id].name, model[id].facts.text()));
    for (const ValueId id : model[Model::mainGraph].outputs)
        lines.push_back(formatted("the output {}, {}", model[id].name, nameOf(model[id].facts.type)));
    return lines;
}

std::string obstacleToRunning(const Model& model) {
    // Both models are loaded with the optimisations off and on, and the first once more to measure its noise.
    constexpr std::uint64_t copiesOfWeights = 5;
    const std::uint64_t need = copiesOfWeights * Parameters::of(model).bytes;
    const std::uint64_t limit = *modestLimits().memory;
    if (need <= limit)
        return "";
    return formatted("running both models takes about {}, and the limit is {}, half of the memory", byteSize(need),
                     byteSize(limit));
}

Comparison compareWithinLimits(const Model& first, const Model& second, ComparisonOptions options) try {
    if (const std::string obstacle = obstacleToRunning(first); !obstacle.empty())
        throw Error("{}", obstacle);
    options.run.inputs = inputsThatFit(inputsThatFit(options.run.inputs, second), first);
    options.run.runtime = modestLimits();
    options.searches = false;
    return compareModels(first, second, options);
} catch (const SecondFails& failure) {
    return {{CheckResult::Answer::Differs, 0, failure.what()}};
} catch (const Error& obstacle) {
    return {{CheckResult::Answer::NotChecked, 0, obstacle.what()}};
}

} // namespace fuselens
