// A FusionPlan says which fusions Apply all gets. The target's table gives the first one. The times of single matches
// then suggest changes to it, which the optimizer tries on the whole model.
#pragma once

#include "core/optimize/stopwatch.h"
#include "core/session/edit_session.h"

#include <set>

namespace fuselens {

struct FusionPlan {
    /// The fusions that may be used, in the order of Apply all.
    std::vector<std::string> fusions;
    /// Those that are applied even if they assume something, or if the target lists their matches as slower.
    std::set<std::string> with;
    std::set<std::string> without;
    std::vector<MatchPlace> excepted;

    steps::ApplyAll applyAll(const Registry& registry) const;
    /// The session after each of the plan's steps that has an effect.
    std::vector<EditSession> takenOn(const EditSession& start, const Progress& progress) const;
};

/// A change of a plan that may pay.
struct Proposal {
    std::string fusion;
    /// Whether it adds matches of the fusion. Otherwise it leaves some or all out.
    bool adds = false;
    /// The matches to leave out. If it adds none and lists none, it leaves out the whole fusion.
    std::vector<MatchPlace> excepted;
    /// The seconds that single matches promise to save.
    double gain = 0;

    FusionPlan madeTo(FusionPlan plan) const;
    /// "with conv-2d", or "without 3 matches of widen-conv".
    std::string text() const;
};

/// The changes that are worth a trial, with the most promising first. It leaves alone the fusions in `plan.with`.
std::vector<Proposal> proposalsFor(const FusionPlan& plan, const Revision& start, Stopwatch& stopwatch,
                                   const Progress& progress);

} // namespace fuselens
