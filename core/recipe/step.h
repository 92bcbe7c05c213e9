// Everything that a user can do to a model is a Step. The window's history, a recipe and the flags of `fuse` are all
// lists of them, and `perform` carries each out.
#pragma once

#include "core/base/progress.h"
#include "core/recipe/exceptions.h"
#include "core/verify/proof.h"

namespace fuselens {

class Prover;

/// A model and what it is being prepared for.
struct Workpiece {
    Model model;
    Target target = Target::OrtCpu;
    bool keepOpset = false;
    Exceptions exceptions;
    /// How many more matches may be applied. Once it is spent, steps do nothing. This rebuilds the model as it was
    /// after any number of a recipe's matches.
    std::optional<std::size_t> budget;

    SearchOptions searchOptions() const { return {target, keepOpset}; }
};

namespace steps {

struct SetTarget {
    Target target;
};
struct KeepOpset {
    bool keep;
};
struct FreezeInitializers {};
struct FixDimension {
    std::string name;
    std::int64_t size;
};
/// Every match of these fusions, until none is left.
struct ApplyAll {
    std::vector<const Fusion*> fusions;
};
struct ApplyMatches {
    using Place = MatchPlace;
    std::vector<Place> places;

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

using Step = std::variant<steps::SetTarget, steps::KeepOpset, steps::FreezeInitializers, steps::FixDimension,
                          steps::ApplyAll, steps::ApplyMatches, steps::Except, steps::Allow>;

/// "Apply all gelu".
std::string describe(const Step& step);

bool appliesMatches(const Step& step);
/// Whether it leaves the model as it is.
bool isSetting(const Step& step);
/// The steps that give one workpiece the target of another, and its say on the opset.
std::vector<Step> settingSteps(const Workpiece& from, const Workpiece& to);

struct Outcome {
    /// A match that was not shown to give the same result.
    struct Doubt {
        const Fusion* fusion = nullptr;
        std::string node;
        Proof proof;
    };

    /// By fusion.
    std::map<std::string, std::size_t> applied;
    /// Applied, although they could not be checked.
    std::vector<Doubt> unchecked;
    /// Left out, because they differ.
    std::vector<Doubt> leftOut;
    /// The matches of an ApplyMatches that were applied. One may have ruled out another.
    std::vector<MatchKey> appliedMatches;
    /// Every match that was applied, in order.
    std::vector<MatchKey> trail;
    /// The exceptions that held a match back.
    std::set<MatchPlace> excepted;
    /// The places of a recipe that were passed over, since they went with an excepted match.
    std::vector<MatchPlace> lapsed;
    /// How many were shown to give the same result, and by what margin.
    std::size_t proven = 0;
    double largestError = 0;

    std::size_t appliedCount() const;
    void merge(const Outcome& later);
    /// A few lines for people.
    std::string summary() const;
};

/// With a `prover`, each match is run against its replacement first. Throws Error if the step names something that is
/// not there, or would never end; `work` is then unchanged.
Outcome perform(Workpiece& work, const Step& step, Prover* prover, const Progress& progress = {});

/// The places of the step at which there is a match to apply.
steps::ApplyMatches stillMatching(const Workpiece& work, const steps::ApplyMatches& step);

/// What the target cannot run among the fused nodes, which happens if it was changed after fusing.
std::vector<std::string> targetWarnings(const Workpiece& work);

} // namespace fuselens
