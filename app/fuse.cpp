#include "app/commands.h"
#include "core/fusions/catalogue.h"
#include "core/io/read.h"
#include "core/io/write.h"
#include "core/recipe/recipe.h"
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
    const auto fusions = arguments.only.empty() ? withoutAssumptions(arguments.fusions()) : arguments.fusions();
    const Model original = readModel(arguments.model);
    Workpiece work = arguments.prepare(original);
    ProgressBar bar;
    Prover prover;
    Prover* const checker = arguments.noVerify ? nullptr : &prover;
    const Outcome outcome = arguments.recipe.empty()
                                ? perform(work, steps::ApplyAll{fusions}, checker, bar.progress())
                                : replay(work, Recipe::read(arguments.recipe), checker, bar.progress());
    ExportReport written = exportModel(work.model, original, arguments.output,
                                       {!arguments.noVerify, bar.progress(), weightsNamed(arguments.weights)});
    written.warnings.append_range(targetWarnings(work));
    return {outcome.summary() + written.summary(),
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
             {"warnings", written.warnings}},
            outcome.leftOut.empty() ? ExitCode::Done : ExitCode::ResultsDiffer};
}

} // namespace fuselens::app
