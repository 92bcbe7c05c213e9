// Finds and repairs the nodes that have a fixed input size baked into their constants, so that it can become dynamic.
//
// A model traced with 6 tokens has that 6 in Reshape targets, Slice ends, masks and divisors. To find these, shapes are
// inferred twice. The `old` shapes, from the fixed inputs, show what each node is meant to do. The second pass (`now`)
// has symbols in place of the sizes. It visits the nodes in topological order, and lets SizeRepairer rewrite each
// before its readers are inferred, so that the symbols reach the whole graph. For example, a Reshape from [1, 6, 64] to
// [1, 6, 4, 16] whose input is now [1, seq, 64] gets a target that yields [1, seq, 4, 16].
//
// A constant that can be read in several ways raises a SizeDoubt. A node that still needs the old size is an error.
#pragma once

#include "core/edits/sizes/size_repair.h"

namespace fuselens {

struct BakedSizes {
    /// The user's answers, by the name of a node or of its result, or "*" for all other nodes.
    using Answers = std::map<std::string, Meaning>;

    /// `open` is `fixed` with symbols in place of some input sizes, and `batches` names those that are batch sizes.
    /// Throws UnansweredDoubts, or Error naming a node that works only at the old size.
    static BakedSizes find(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                           const Answers& answers);

    /// The repairs are in topological order.
    std::vector<std::pair<NodeId, SizeRepair>> repairs;
    /// Describes the first node that may be wrong at other sizes, such as one that mixes the samples of a batch, or "".
    std::string suspicion;
    /// The doubts that came up, all of them answered.
    std::vector<SizeDoubt> doubts;
};

} // namespace fuselens
