#include "app/commands.h"
#include "core/io/read.h"
#include "core/recipe/checked_export.h"
#include "core/verify/prover.h"

namespace fuselens::app {
namespace {

Json doubtsJson(const std::vector<Outcome::Doubt>& doubts) {
    Json list = Json::array();
    for (const Outcome::Doubt& doubt : doubts)
        list.push_back({{"fusion", doubt.fusion->name}, {"node", doubt.node}, {"proof", jsonOf(doubt.proof)}});
    return list;
}

Weights weightsNamed(std::string_view name) {
    if (name == "auto")
        return Weights::Automatic;
    return name == "inside" ? Weights::Inside : Weights::Beside;
}

Json countJson(ExportReport::Count count) {
    return {{"before", count.before}, {"after", count.after}};
}

} // namespace

Report fuse(const Arguments& arguments) {
    std::ignore = arguments.fusions(); // a misspelt one is reported before any file is read
    const Model original = readModel(arguments.model);
    ProgressBar bar;
    Prover prover;
    const Derivation derivation{original, arguments.prepare(original), [&](Workpiece& work, const Progress& progress) {
                                    return arguments.apply(work, arguments.noVerify ? nullptr : &prover, progress);
                                }};
    const auto [work, outcome, exported] =
        deliver(derivation, arguments.output,
                {.file = {!arguments.noVerify, bar.progress(), weightsNamed(arguments.weights)},
                 .runsModel = !arguments.noVerify && arguments.check == "model",
                 .inputs = arguments.inputSets(original)});
    const ExportReport& written = exported.report;
    return {outcome.summary() + exported.summary(),
            {{"output", written.path.string()},
             {"data", written.dataPath.empty() ? Json() : Json(written.dataPath.string())},
             {"target", nameOf(work.target)},
             {"applied", outcome.applied},
             {"proven", outcome.proven},
             {"largest_difference", outcome.largestError},
             {"unchecked", doubtsJson(outcome.unchecked)},
             {"left_out", doubtsJson(outcome.leftOut)},
             {"nodes", countJson(written.nodes)},
             {"opset", countJson(written.opset)},
             {"passed_checker", written.passedChecker},
             {"whole_model", jsonOf(exported.wholeModel)},
             {"warnings", written.warnings}},
            outcome.leftOut.empty() ? ExitCode::Done : ExitCode::ResultsDiffer};
}

} // namespace fuselens::app
