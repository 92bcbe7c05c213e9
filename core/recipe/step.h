// Everything that a user can do to a model is a Step. The window's history, a recipe and the flags of `fuse` are all
// lists of them, and `perform` carries each out.
#pragma once

#include "core/base/progress.h"
#include "core/match/search.h"
#include "core/verify/proof.h"

namespace fuselens {

class Prover;

/// A model and what it is being prepared for.
struct Workpiece {
    Model model;
    Target target = Target::OrtCpu;
    bool keepOpset = false;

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
    /// A match by the name of the value that it gives, which a new export of the same architecture keeps.
    struct Place {
        const Fusion* fusion = nullptr;
        std::string value;
        GraphId graph = Model::mainGraph;
    };
    std::vector<Place> places;

    static ApplyMatches of(const Model& model, const std::vector<MatchKey>& matches);
};

} // namespace steps

using Step = std::variant<steps::SetTarget, steps::KeepOpset, steps::FreezeInitializers, steps::FixDimension,
                          steps::ApplyAll, steps::ApplyMatches>;

/// "Apply all gelu".
std::string describe(const Step& step);

bool appliesMatches(const Step& step);
/// Whether it leaves the model as it is.
bool isSetting(const Step& step);
/// The steps that give one workpiece the settings of another.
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
    /// How many were shown to give the same result, and by what margin.
    std::size_t proven = 0;
    double largestError = 0;

    std::size_t appliedCount() const;
    void merge(const Outcome& later);
    /// A few lines for people.
    std::string summary() const;
};

/// With a `prover`, each match is run against its replacement first. Throws Error if the step names something that is
/// not there; `work` is then unchanged.
Outcome perform(Workpiece& work, const Step& step, Prover* prover, const Progress& progress = {});

/// What the target cannot run among the fused nodes, which happens if it was changed after fusing.
std::vector<std::string> targetWarnings(const Workpiece& work);

} // namespace fuselens
