#include "app/commands.h"
#include "core/base/text.h"
#include "core/compare/compare_models.h"
#include "core/files/read.h"

namespace fuselens::app {
namespace {

Json outputsJson(const std::vector<Comparison::Output>& outputs) {
    Json list = Json::array();
    for (const Comparison::Output& output : outputs)
        list.push_back({{"name", output.name}, {"proof", jsonOf(output.check)}});
    return list;
}

Json roundJson(const Comparison::Round& round) {
    return {{"sizes", round.sizes}, {"outputs", outputsJson(round.outputs)}};
}

ExitCode exitCodeFor(CheckResult::Answer answer) {
    if (answer == CheckResult::Answer::NotChecked)
        return ExitCode::Failed;
    return answer == CheckResult::Answer::Same ? ExitCode::Done : ExitCode::ResultsDiffer;
}

} // namespace

Report verify(const Arguments& arguments) {
    ProgressBar bar;
    const Model first = readModel(arguments.model);
    const ComparisonOptions options{arguments.runOptions(first, bar.progress()), arguments.tolerance};
    const Model second = readModel(arguments.secondModel);
    try {
        const Comparison comparison = compareModels(first, second, options);
        const ValueId divergence = comparison.firstDivergence;
        return {comparison.summary(second),
                {{"proof", jsonOf(comparison.check)},
                 {"outputs", outputsJson(comparison.outputs)},
                 {"rounds", comparison.rounds | std::views::transform(roundJson) | std::ranges::to<std::vector>()},
                 {"first_divergence", divergence ? Json(second[divergence].name) : Json()}},
                exitCodeFor(comparison.check.answer)};
    } catch (const Error& error) {
        throw Error("Cannot compare {} with {}: {}", printable(arguments.model, 1000),
                    printable(arguments.secondModel, 1000), error.what());
    }
}

} // namespace fuselens::app
