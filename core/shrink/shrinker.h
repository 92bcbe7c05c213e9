// Finds the form of each layer that gives the smallest or fastest model within the budgets. docs/shrinking.md is the
// user's view.
//
//  1. Each layer is rounded to each form that it is offered (calibration.h).
//  2. A few runs estimate what each layer's error costs the outputs (search/sensitivity.h).
//  3. That orders the mixes of forms from the cheapest to the exact one (search/mix.h).
//  4. A few of those are run as they would be deployed, to find the first that meets the budgets on the held-out sets.
//
// The first two steps are the slow ones, and a Shrinker keeps them. So a search with other pins is quick.
#pragma once

#include "core/model/targets/target.h"
#include "core/shrink/search/mix.h"
#include "core/shrink/search/reference.h"
#include "core/shrink/shrinking.h"

namespace fuselens {

class Shrinker {
public:
    Shrinker(Model model, Target target, ShrinkOptions options);

    /// Searches with the pins and the Progress of the options. Throws Error if the model does not run.
    Shrinking find() { return find(options_.pins, options_.run.progress); }
    /// After the first search, a pin must be among the layer's `offered` forms.
    Shrinking find(const Pins& pins, const Progress& progress);

    /// If set, this gets each mix that has been measured, whether or not it meets the budgets, with the model that it
    /// gives. The listener can then time them, so the result of the search has no latencies.
    std::function<void(const Shrinking&, const Model&, const Progress&)> onMix;

private:
    /// A mix that has been written, and perhaps measured.
    struct Trial {
        Picks picks;
        Model model;
        std::optional<Quality> quality;
        /// As `excessOf` gives it.
        double excess = 0;
        /// The size of an export, or 0 until that is needed.
        std::uint64_t fileBytes = 0;
        /// The choices that do not compute in integers, since that would be slower.
        std::set<std::size_t> slower;
    };

    void prepare(const Progress& progress);
    void pin(const Pins& pins);
    bool isLowered(const Picks& picks, std::size_t choice) const;
    bool lowersAny(const Picks& picks) const;
    bool hasPrecision(const Picks& picks) const;

    Trial write(Picks picks, const Progress& progress) const;
    void measure(Trial& trial, const Progress& progress);
    std::int64_t sizeOf(Trial& trial, const Progress& progress) const;

    std::optional<Trial> cheapestWithinBudgets(const Progress& progress);
    Trial closestWithinSize(const Progress& progress);
    void spareSlowerLayers(Trial& trial, const Progress& progress);
    std::vector<Latency> latenciesBeside(const std::vector<Model>& lowered, const Progress& progress) const;
    Shrinking finish(Trial trial, const Progress& progress);
    Shrinking resultOf(Trial& trial, const Progress& progress) const;
    std::vector<Shrinking::Part> partsOf(const Picks& picks, const std::set<std::size_t>& slower = {}) const;

    const Model model_;
    const Target target_;
    ShrinkOptions options_;
    Budgets budgets_ = options_.budgets;
    /// What does not depend on the pins.
    Shrinking known_;
    std::optional<Reference> reference_;
    std::unique_ptr<Lowering> lowering_;
    /// The option of each pinned choice.
    std::map<std::size_t, std::size_t> pinned_;
};

/// Whether to fuse before shrinking, since fusions look for float nodes. float16 is meant for other devices than the
/// CPU, so a model for the default target does not get that target's operators.
bool wantsFusing(const ShrinkOptions& options, const Target& target);

/// The edits that come before fusing and shrinking. They inline the local functions with weights, so that those show as
/// layers, store tied weights once, and drop the exporter's stack traces, which each new node would repeat.
std::vector<Edit> editsBeforeShrinking(const Model& model);

} // namespace fuselens
