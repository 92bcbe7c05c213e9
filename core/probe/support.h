// Support says whether a model will run on its target, and which edits would help. docs/targets.md has the rules.
#pragma once

#include "core/base/progress.h"
#include "core/edits/edit.h"
#include "core/model/targets/target.h"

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
    };

    static Support of(const Model& original, const Target& target, const Progress& progress = {});
    /// Looks for a remedy for each of the first groups.
    void findRemedies(const Model& model, const Target& target, const Progress& progress = {});

    /// How many nodes fall back to the host or, if `isOnHost` is false, cannot run at all.
    std::size_t count(bool isOnHost) const;
    bool runs() const { return problem.empty() && count(false) == 0; }
    /// For example, "It can run on ort-cuda, but 3 nodes would go to the CPU."
    std::string verdict(const Target& target) const;

    /// Groups that cannot run come first, and larger groups before smaller ones.
    std::vector<Group> groups;
    /// Why the target does not open the file at all, or "".
    std::string problem;
};

std::string_view nameOf(Target::Lack::Cause cause);

} // namespace fuselens
