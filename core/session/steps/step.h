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
/// Adds a target from the text of its file, and selects it.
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
/// Loads rules from text, replacing those that came from the same source.
struct UseRules {
    std::string source;
    std::string text;

    bool operator==(const UseRules&) const = default;
};
/// Applies every match of these fusions, until none is left.
struct ApplyAll {
    std::vector<std::string> fusions;
    /// The fusions whose matches are applied even if the target would run them more slowly. Without a list, all are.
    std::optional<std::vector<std::string>> evenIfSlower;

    /// The step that chooses nothing: it leaves out the fusions that assume something, and the slower matches.
    static ApplyAll byDefault(const std::vector<const Fusion*>& fusions);
};
struct ApplyMatches {
    std::vector<MatchPlace> places;

    static ApplyMatches of(const Model& model, const std::vector<MatchKey>& matches);
};
/// Excludes a match from here on. The match need not exist yet.
struct Except {
    MatchPlace place;

    static Except of(const Model& model, MatchKey match) { return {MatchPlace::of(model, match)}; }
};
/// Undoes an Except.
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

/// A label for the history, such as "Apply all gelu".
std::string describe(const Step& step);

/// The message for an edit that has thrown `cause`.
std::string refusalOf(const Edit& edit, const Error& cause);

bool appliesMatches(const Step& step);
/// Whether the step changes only settings, and leaves the model as it is.
bool isSetting(const Step& step);
/// The steps that give `from` the target, the `keepOpset` and the rules of `to`.
std::vector<Step> settingSteps(const Revision& from, const Revision& to);

/// With a `checker`, each match is run against its replacement first. Throws Error if the step names something that is
/// not there, or would never end; `revision` is then unchanged.
Outcome perform(Revision& revision, const Step& step, MatchChecker* checker, const Progress& progress = {});

/// The step as the history records it: with only the matches that were applied, and empty if there were none.
std::optional<Step> asTaken(const Step& step, const Outcome& outcome);

/// The places of the step at which there is a match to apply.
steps::ApplyMatches stillMatching(const Revision& revision, const steps::ApplyMatches& step);

} // namespace fuselens
