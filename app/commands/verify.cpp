// `fuselens verify` runs two models on the same inputs, and says whether they give the same results.
#include "app/options.h"
#include "core/base/text.h"
#include "core/compare/verification.h"
#include "core/files/read.h"

namespace fuselens::app {
namespace {

const Option tolerance{"--tolerance", takes::number, "T", "Let an element be off by T times (1 + its size)"};

Json outputsJson(const std::vector<Comparison::Output>& outputs) {
    Json list = Json::array();
    for (const Comparison::Output& output : outputs)
        list.push_back({{"name", output.name}, {"proof", jsonOf(output.check)}});
    return list;
}

Json roundJson(const Comparison::Round& round) {
    return {{"sizes", round.sizes}, {"outputs", outputsJson(round.outputs)}};
}

ExitCode exitCodeFor(const Verification& verification) {
    if (const auto isMet = verification.meetsBudgets())
        return *isMet ? ExitCode::Done : ExitCode::ResultsDiffer;
    const CheckResult::Answer answer = verification.comparison.check.answer;
    if (answer == CheckResult::Answer::NotChecked)
        return ExitCode::Failed;
    return answer == CheckResult::Answer::Same ? ExitCode::Done : ExitCode::ResultsDiffer;
}

Report verify(const Arguments& arguments) {
    ProgressBar bar;
    const Model first = readModel(arguments.text(option::original));
    const ComparisonOptions options{runSettingsIn(arguments, first, bar.progress()), arguments.number(tolerance)};
    const Model second = readModel(arguments.text(option::changed));
    try {
        const Verification verification = Verification::of(first, second, options, budgetsIn(arguments));
        const Comparison& comparison = verification.comparison;
        const ValueId divergence = comparison.firstDivergence;
        Report report{
            verification.summary(second),
            {{"proof", jsonOf(comparison.check)},
             {"outputs", outputsJson(comparison.outputs)},
             {"rounds", comparison.rounds | std::views::transform(roundJson) | std::ranges::to<std::vector>()},
             {"first_divergence", divergence ? Json(second[divergence].name) : Json()}},
            exitCodeFor(verification)};
        addMeasures(report.json, verification.quality.value_or(Quality()));
        addInputs(report, *options.run.origins);
        const auto isMet = verification.meetsBudgets();
        report.json["meets_budgets"] = isMet ? Json(*isMet) : Json();
        return report;
    } catch (const Error& error) {
        throw Error("Cannot compare {} with {}: {}", printable(arguments.text(option::original), 1000),
                    printable(arguments.text(option::changed), 1000), error.what());
    }
}

const BuiltIn<Command> verifyCommand([] {
    std::vector options{option::original, option::changed, option::inputs, option::preprocess, option::dims, tolerance};
    options.append_range(option::budgets());
    return Command{"verify", "Run two models on the same inputs and compare", options, verify, /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
