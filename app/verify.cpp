#include "app/commands.h"
#include "core/base/text.h"
#include "core/io/read.h"
#include "core/verify/compare_models.h"

namespace fuselens::app {
namespace {

Json roundJson(const Comparison::Round& round) {
    Json json{{"sizes", round.sizes}, {"outputs", Json::array()}};
    json["sizes"].erase("");
    for (const Comparison::Output& output : round.outputs)
        json["outputs"].push_back({{"name", output.name}, {"proof", jsonOf(output.proof)}});
    return json;
}

ExitCode exitCodeFor(Proof::Answer answer) {
    if (answer == Proof::Answer::NotChecked)
        return ExitCode::Failed;
    return answer == Proof::Answer::Same ? ExitCode::Done : ExitCode::ResultsDiffer;
}

} // namespace

Report verify(const Arguments& arguments) {
    ProgressBar bar;
    const ComparisonOptions options = arguments.runOptions(bar.progress());
    const Model first = readModel(arguments.model);
    const Model second = readModel(arguments.secondModel);
    try {
        const Comparison comparison = compareModels(first, second, options);
        const ValueId divergence = comparison.firstDivergence;
        return {comparison.summary(second),
                {{"proof", jsonOf(comparison.proof)},
                 {"rounds", comparison.rounds | std::views::transform(roundJson) | std::ranges::to<std::vector>()},
                 {"first_divergence", divergence ? Json(second[divergence].name) : Json()}},
                exitCodeFor(comparison.proof.answer)};
    } catch (const Error& error) {
        throw Error("Cannot compare {} with {}: {}", printable(arguments.model, 1000),
                    printable(arguments.secondModel, 1000), error.what());
    }
}

} // namespace fuselens::app
