// The exact results of the model on the samples, against which lowered versions of it are measured.
//
// An output that is a label, a map, a sequence or always empty shows little of the error. So the floats that it is
// computed from are watched as well, as probes.
#pragma once

#include "core/base/spool.h"
#include "core/run/loaded_model.h"
#include "core/run/measures/quality.h"
#include "core/shrink/samples.h"

#include <set>

namespace fuselens {

class Reference {
public:
    /// `budgets` are those that the user has stated. Throws Error if the model does not run.
    Reference(Model model, ShrinkSamples samples, const RunSettings& settings, Budgets budgets);

    /// The sets that decide on a budget: those held out, or else the only one.
    const std::vector<std::size_t>& judgedSets() const {
        return samples.heldOut.empty() ? samples.searched : samples.heldOut;
    }
    /// The settings with this Progress.
    RunSettings settingsWith(const Progress& progress) const;
    /// Loads a lowered model with the probes.
    LoadedModel load(const Model& lowered, const Progress& progress) const;
    /// Runs it on these sets as it would be deployed, or else without optimisations and with the `switches`.
    Quality measure(const LoadedModel& loaded, const std::vector<std::size_t>& sets, const Progress& progress,
                    const Feed& switches = {});
    /// The inputs to time a model on. For a decoder they are one token after a prompt, whose length is returned too.
    std::pair<Feed, std::int64_t> timedFeed() const;
    /// The result of a watched value on the first judged set.
    const Tensor& exampleOf(ValueId value) const;

    const Model model;
    const ShrinkSamples samples;
    /// The outputs and probes that give tensors, and those of them that hold class scores.
    std::vector<ValueId> measured;
    std::vector<ValueId> classScores;
    std::vector<std::string> probes;
    /// The outputs that are empty for every set of inputs.
    std::vector<std::string> emptyOutputs;
    /// The nodes in bodies that no set runs, and those with a float result that is always empty.
    std::set<NodeId> idle;

private:
    void computeMissing(const std::vector<std::size_t>& sets, const Progress& progress);
    std::vector<ValueId> outputsWithoutFloats() const;
    void addProbes(const Progress& progress);
    void findIdleBodies(const Progress& progress);
    std::size_t placeOf(ValueId value) const;

    RunSettings settings_;
    Budgets budgets_;
    /// The outputs, and then the probes.
    std::vector<ValueId> watched_ = model[Model::mainGraph].outputs;
    /// By set, in the order of `watched_`.
    std::map<std::size_t, Outputs> expected_;
    Spool spool_;
};

} // namespace fuselens
