#pragma once

#include "core/edits/sizes/size_repair.h"

namespace fuselens {

/// What it takes to run a model at open sizes where its constants were written for numbers.
struct BakedSizes {
    /// By the name of a node or of its result, or "*" for all others.
    using Answers = std::map<std::string, Meaning>;

    /// `open` is `fixed` with a name in place of some sizes of its inputs. `batches` are those that count samples.
    /// Throws UnansweredDoubts, or Error naming a node that works only at the old size.
    static BakedSizes find(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                           const Answers& answers);

    /// Producers come first.
    std::vector<std::pair<NodeId, SizeRepair>> repairs;
    /// About the first node that may be in the way, such as one that mixes the samples of a batch. "" if there is none.
    std::string suspicion;
    /// Each has its answer.
    std::vector<SizeDoubt> doubts;
};

} // namespace fuselens
