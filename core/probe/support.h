// Support says whether a model will run on its target, and which edits would help. The target's table answers first,
// and a runtime that is at hand can then correct it. docs/targets.md has the rules.
#pragma once

#include "core/base/progress.h"
#include "core/edits/edit.h"
#include "core/model/targets/target.h"
#include "core/probe/placement.h"

namespace fuselens {

struct Support {
    /// The nodes of one operator that the target cannot run for the same reason.
    struct Group {
        /// Whether the nodes fall back to the target's host, the CPU. Otherwise the model does not load, or fails.
        bool isOnHost = false;
        std::string op;
        Target::Lack lack;
        std::vector<NodeId> nodes;
        /// An edit that was tried on a copy, and leaves fewer unsupported nodes.
        std::optional<Edit> remedy;
        /// False if only the runtime has found these nodes. Then `lack` has a reason, but no cause.
        bool isInTable = true;

        /// "operator", "opset", "type", "attribute", or "runtime" if the table knows no cause.
        std::string_view cause() const;
    };

    static Support of(const Model& original, const Target& target, const Progress& progress = {});
    /// Looks for a remedy for each of the first groups.
    void findRemedies(const Model& model, const Target& target, const Progress& progress = {});
    /// Whether `runtime` is the one that the target describes, or a provider that has no target of its own.
    static bool canAsk(const RuntimeChoice& runtime, const Target& target);
    /// Loads the model in the runtime, and corrects the groups by what it did. They keep their reasons and remedies. If
    /// the runtime gives no answer, the table's stays, and `notAsked` says why.
    void ask(const Model& model, const RunSettings& settings);

    /// How many nodes fall back to the host or, if `isOnHost` is false, cannot run at all.
    std::size_t count(bool isOnHost) const;
    bool runs() const { return problem.empty() && count(false) == 0 && (!placement || placement->refusal.empty()); }
    /// For example, "It can run on ort-cuda, but 3 nodes would go to the CPU."
    std::string verdict(const Target& target) const;
    /// Says whether the runtime or the table has answered, and what the runtime did.
    std::string source() const;

    /// Groups that cannot run come first, and larger groups before smaller ones.
    std::vector<Group> groups;
    /// Why the target does not open the file at all, or "".
    std::string problem;
    /// Set if the runtime has answered.
    std::optional<Placement> placement;
    /// Why it has not, although it was to be asked, or "".
    std::string notAsked;
};

} // namespace fuselens
