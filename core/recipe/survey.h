#pragma once

#include "core/recipe/step.h"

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
    };

    Kind kind = Kind::Applicable;
    MatchKey key;
    /// The nodes that match, by id.
    std::vector<NodeId> nodes;
    /// Nothing for a near miss.
    std::optional<Match> match;
    /// Why it is not applicable, in one sentence.
    std::string reason;
    /// What stands in a near miss's way. Either may be none.
    NodeId blocker;
    ValueId culprit;
    std::vector<Remedy> remedies;

    /// Equal for findings of one fusion that have the same reason, whatever their nodes are called.
    std::string group() const;
    /// The name of its last node.
    std::string label(const Model& model) const { return model.label(model[key.result].producer); }
};

/// All that the fusions have to say about one revision: by fusion with the minor ones last, then by group, with
/// applicable findings first.
std::vector<Finding> survey(const Workpiece& work, const std::vector<const Fusion*>& fusions,
                            bool withNearMisses = true);

/// The runs of a survey's findings that share a group.
std::vector<std::span<const Finding>> groupsOf(const std::vector<Finding>& findings);

/// Says which other applicable `findings` could no longer be applied after `matches`. Empty if there are none.
std::string lossText(const Workpiece& work, const std::vector<MatchKey>& matches, const std::vector<Finding>& findings);

/// What one fusion has to say about one node.
struct Reply {
    const Fusion* fusion = nullptr;
    std::string sentence;
};

/// For each fusion, closest first: that the node is in one of its matches, or why not.
std::vector<Reply> whyNotHere(const Model& model, const std::vector<Finding>& findings,
                              const std::vector<const Fusion*>& fusions, NodeId node);

} // namespace fuselens
