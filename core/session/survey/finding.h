// A Finding is a match or a near miss as users see it, with the reason why it cannot be applied and possible remedies.
#pragma once

#include "core/session/steps/step.h"

#include <span>

namespace fuselens {

/// A step that has been tried on a copy, and removes an obstacle. The size in a FixDimension is the user's to choose.
struct Remedy {
    Step step;

    /// For example, "Switch to ort-cuda".
    std::string text() const;
    /// The command-line flag that has the same effect.
    std::string flag() const;
};

/// A place where a fusion matches, or nearly does.
struct Finding {
    enum class Kind {
        Applicable,
        /// The fusion matches, but the target or the opset does not allow its replacement.
        Blocked,
        NearMiss,
        /// The fusion matches, but the user has excluded the match.
        Excepted,
        /// The match can be applied, but that would rule out its `rival`, which Apply all takes instead.
        Alternative,
        /// The match can be applied, but the target would run it more slowly, so Apply all leaves it.
        Slower,
    };

    Kind kind = Kind::Applicable;
    MatchKey key;
    /// The matched nodes, sorted by id.
    std::vector<NodeId> nodes;
    /// Null for a near miss.
    MatchPtr match;
    /// For an alternative, the match that Apply all takes here.
    MatchKey rival;
    /// Why the fusion is not applicable, in one sentence.
    std::string reason;
    /// The node that stands in a near miss's way, or none.
    NodeId blocker;
    /// Whether a condition failed because too little is known, rather than because something is known to be wrong.
    bool isUncertain = false;
    std::vector<Remedy> remedies;

    /// Equal for findings that have the same reason, whatever their nodes are called and their shapes are.
    std::string group;
    /// The position of the fusion in a survey's list, which has the minor fusions last.
    int fusionRank = 0;

    static Finding of(const MatchPtr& match);
    static Finding of(const Attempt& miss);
    static Finding of(const MatchPtr& match, const MatchPlace& exclusion);
    static Finding alternative(const MatchPtr& match, MatchKey rival);

    bool canBeApplied() const { return kind == Kind::Applicable || kind == Kind::Alternative || kind == Kind::Slower; }
    /// Whether it can be applied, but only by the user's own choice.
    bool isOptional() const { return kind == Kind::Alternative || kind == Kind::Slower; }
    bool isInGroupOf(const Finding& other) const {
        return key.fusion == other.key.fusion && kind == other.kind && group == other.group;
    }
    /// The order of a survey's list.
    static bool precedes(const Finding* a, const Finding* b) {
        return std::tie(a->fusionRank, a->kind, a->group, a->key.result) <
               std::tie(b->fusionRank, b->kind, b->group, b->key.result);
    }

    /// The name of the node in which the match ends.
    std::string label(const Model& model) const { return model.label(model[key.result].producer); }
};

/// Fills in the remedies of the near misses among `findings`. Each remedy that is tried costs a pass over the model.
void addRemedies(const Revision& revision, std::span<Finding> findings);

/// Splits a survey's findings into consecutive groups.
std::vector<std::span<const Finding>> groupsOf(const std::vector<Finding>& findings);

} // namespace fuselens
