// Everything that a user can do to a model is a Step. The window's history, a recipe and the flags of `fuse` are all
// lists of them, and `perform` carries each out. A step is plain data, which names fusions and targets.
#pragma once

#include "core/base/progress.h"
#include "core/edits/edit.h"
#include "core/session/steps/outcome.h"
#include "core/session/steps/revision.h"

namespace fuselens {

class MatchChecker;

namespace steps {

struct SetTarget {
    std::string target;
};
/// The text of a target's file, which becomes the target.
struct UseTarget {
    std::string text;
};
struct KeepOpset {
    bool keep;
};
struct FreezeInitializers {};
struct FixDimension {
    std::string name;
    std::int64_t size;
};
/// Rules in text, in place of those that came from the same source.
struct UseRules {
    std::string source;
    std::string text;

    bool operator==(const UseRules&) const = default;
};
/// Every match of these fusions, until none is left.
struct ApplyAll {
    std::vector<std::string> fusions;
};
struct ApplyMatches {
    std::vector<MatchPlace> places;

    static ApplyMatches of(const Model& model, const std::vector<MatchKey>& matches);
};
/// Leaves a match alone from here on. It need not be there yet.
struct Except {
    MatchPlace place;

    static Except of(const Model& model, MatchKey match) { return {MatchPlace::of(model, match)}; }
};
/// Ends an exception.
struct Allow {
    MatchPlace place;
};

} // namespace steps

using Step =
    std::variant<steps::SetTarget, steps::KeepOpset, steps::FreezeInitializers, steps::FixDimension, steps::ApplyAll,
                 steps::ApplyMatches, steps::Except, steps::Allow, steps::UseRules, steps::UseTarget, Edit>;

/// Null unless the step is an edit of this kind.
template <typename Kind>
Kind* editAs(Step& step) {
    auto* edit = std::get_if<Edit>(&step);
    return edit ? edit->as<Kind>() : nullptr;
}

/// "Apply all gelu".
std::string describe(const Step& step);

/// For an edit that has thrown Error.
std::string refusalOf(const Edit& edit, const Error& cause);

bool appliesMatches(const Step& step);
/// Whether it leaves the model as it is.
bool isSetting(const Step& step);
/// The steps that give one revision the target of another, its say on the opset, and its rules.
std::vector<Step> settingSteps(const Revision& from, const Revision& to);

/// With a `checker`, each match is run against its replacement first. Throws Error if the step names something that is
/// not there, or would never end; `revision` is then unchanged.
Outcome perform(Revision& revision, const Step& step, MatchChecker* checker, const Progress& progress = {});

/// The step as it came out: with just the matches that were applied, and nothing if there were none.
std::optional<Step> asTaken(const Step& step, const Outcome& outcome);

/// The places of the step at which there is a match to apply.
steps::ApplyMatches stillMatching(const Revision& revision, const steps::ApplyMatches& step);

} // namespace fuselens
