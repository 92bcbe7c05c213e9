// Runs a model a few layers at a time, so that memory follows the largest stage and not the model.
//
// Each stage is loaded once and takes all runs before the next is loaded. What a later stage needs of a run waits in a
// temporary file:
//
//     for (Stages stages(model, watched, feeds, settings); stages.loadNext(progress);)
//         for (std::size_t run = 0; run < feeds.size(); ++run)
//             use(stages.run(run, {}, progress));
#pragma once

#include "core/base/spool.h"
#include "core/run/loaded_model.h"

#include <set>

namespace fuselens {

class Stages {
public:
    using Results = std::map<ValueId, TensorPtr>;

    /// `watched` are values of the main graph. `replaceable` are initializers that a run may give other data.
    Stages(Model model, const std::vector<ValueId>& watched, std::vector<Feed> feeds, const RunSettings& settings,
           std::set<ValueId> replaceable = {});

    /// False once all stages have had their turn.
    bool loadNext(const Progress& progress);
    /// Whether the present stage reads this replaceable initializer.
    bool reads(ValueId weights) const { return replaced_.contains(weights); }
    /// Takes the run with this index through the present stage, and returns the watched values that arise in it.
    Results run(std::size_t index, Feed replacements, const Progress& progress);
    /// The part of a progress bar that belongs to the present stage.
    Progress partOf(const Progress& whole) const;

private:
    struct Stage {
        std::vector<ValueId> inputs;
        std::vector<ValueId> outputs;
        /// The bytes of all weights up to the end of this stage.
        double bytesSoFar = 0;
    };

    void plan();

    const Model model_;
    const std::set<ValueId> watched_;
    const std::set<ValueId> replaceable_;
    Runtime::Options runtime_;
    /// For each run, its inputs and the values that earlier stages have left for later ones.
    std::vector<Feed> feeds_;
    std::vector<Stage> stages_;
    /// For each value that passes between stages, the last stage that reads it.
    std::map<ValueId, std::size_t> lastReads_;
    std::size_t loadedCount_ = 0;
    std::optional<LoadedModel> loaded_;
    std::set<ValueId> replaced_;
    Spool spool_;
};

} // namespace fuselens
