#include "core/session/steps/perform_edit.h"

#include "core/compare/whole_model.h"
#include "core/files/check.h"

#include <utility>

namespace fuselens {
namespace {

std::optional<CheckResult> checkOf(const Claim& claim, const Revision& before, const Model& after,
                                   const Progress& progress) {
    if (const std::string complaint = checkerComplaint(after, progress);
        !complaint.empty() && checkerComplaint(before.model, progress).empty())
        throw Error("the ONNX checker would refuse it: {}", complaint);
    if (!claim.test)
        return {};
    return claim.test({.run = {.inputs = before.inputs, .runtime = modestLimits(), .progress = progress},
                       .mayLackKernels = before.target != Target::cpu,
                       .hasOneSequence = before.isForOneSequence(),
                       .names = {"the model before", "the edited model"}});
}

/// What a shrunk model is held against has to undergo its later edits too. Nothing if it cannot.
std::optional<Baseline::Exact> exactAfter(const Edit& edit, const Revision& edited, const Progress& progress) try {
    Model exact = edited.baseline.exact->model;
    edit.applyTo(exact, progress, edited.inputs);
    return interfaceOf(exact) == interfaceOf(edited.model) ? std::optional(Baseline::Exact{exact}) : std::nullopt;
} catch (const Error&) {
    return {};
}

} // namespace

Outcome::Edited performEdit(Revision& revision, const Edit& edit, bool checks, const Progress& progress) {
    const Revision before = revision;
    const Claim claim = edit.applyTo(revision.model, progress, revision.inputs);
    const auto check = checks ? checkOf(claim, before, revision.model, progress) : std::nullopt;
    if (!claim.suspicion.empty() && (!check || check->answer != CheckResult::Answer::Same))
        throw Error("{}{}", claim.suspicion,
                    check && check->answer == CheckResult::Answer::Differs ? ""
                                                                           : ". A run would have to show otherwise");
    if (check && check->answer == CheckResult::Answer::Differs)
        throw Error("it should keep the results, but the model {}", check->text());

    if (Baseline& baseline = revision.baseline; claim.changesResults ||
                                                interfaceOf(before.model) != interfaceOf(revision.model) ||
                                                before.isForOneSequence() != revision.isForOneSequence()) {
        if (std::exchange(baseline.hasFusedSince, false))
            baseline.earlier.emplace_back(baseline.model, before.model, before.isForOneSequence());
        if (claim.rounds && !baseline.exact)
            baseline.exact = {before.model, !baseline.model};
        else if (!claim.rounds && baseline.exact)
            baseline.exact = exactAfter(edit, revision, progress);
        baseline.model = revision.model;
    }
    return {edit.description(), claim.text, check, claim.warnings};
}

} // namespace fuselens
