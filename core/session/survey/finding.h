#pragma once

#include "core/session/steps/step.h"

#include <span>

namespace fuselens {

/// A step that has been tried on a copy, and removes an obstacle. The size in a FixDimension is the user's to choose.
struct Remedy {
    Step step;

    /// "Switch to ort-cuda".
    std::string text() const;
    /// How to do it on the command line.
    std::string flag() const;
};

/// A place where a fusion matches, or nearly does.
struct Finding {
    enum class Kind {
        Applicable,
        /// It matches, but the target or the opset does not allow its replacement.
        Blocked,
        NearMiss,
        /// It matches, and is to be left alone.
        Excepted,
    };

    Kind kind = Kind::Applicable;
    MatchKey key;
    /// The nodes that match, by id.
    std::vector<NodeId> nodes;
    /// Null for a near miss.
    MatchPtr match;
    /// Why it is not applicable, in one sentence.
    std::string reason;
    /// The node that stands in a near miss's way, or none.
    NodeId blocker;
    /// Whether too little is known, rather than something known to be wrong.
    bool isUncertain = false;
    std::vector<Remedy> remedies;

    /// Equal for findings that have the same reason, whatever their nodes are called and their shapes are.
    std::string group;
    /// The place of its fusion in a survey's list, which has the minor ones last.
    int fusionRank = 0;

    static Finding of(const MatchPtr& match);
    static Finding of(const Attempt& miss);
    static Finding of(const MatchPtr& match, const MatchPlace& exclusion);

    bool isInGroupOf(const Finding& other) const {
        return key.fusion == other.key.fusion && kind == other.kind && group == other.group;
    }
    /// The order of a survey's list.
    static bool precedes(const Finding* a, const Finding* b) {
        return std::tie(a->fusionRank, a->kind, a->group, a->key.result) <
               std::tie(b->fusionRank, b->kind, b->group, b->key.result);
    }

    /// The name of its last node.
    std::string label(const Model& model) const { return model.label(model[key.result].producer); }
};

/// Fills in the remedies of the near misses among `findings`. Each that is tried costs a pass over the model.
void addRemedies(const Revision& revision, std::span<Finding> findings);

/// The runs of a survey's findings that share a group.
std::vector<std::span<const Finding>> groupsOf(const std::vector<Finding>& findings);

} // namespace fuselens
