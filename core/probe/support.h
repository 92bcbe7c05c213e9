// Whether a model will run on its target. docs/targets.md says what the answer rests on.
#pragma once

#include "core/base/progress.h"
#include "core/edits/edit.h"
#include "core/model/targets/target.h"

namespace fuselens {

struct Support {
    /// Nodes that the target does not run, for one reason.
    struct Group {
        /// Whether its host runs them. Otherwise the model does not load, or fails.
        bool isOnHost = false;
        std::string op;
        Target::Lack lack;
        std::vector<NodeId> nodes;
        /// An edit that has been tried, and leaves fewer such nodes.
        std::optional<Edit> remedy;
    };

    static Support of(const Model& model, const Target& target, const Progress& progress = {});
    /// Gives the largest groups a remedy, where there is one.
    void findRemedies(const Model& model, const Target& target, const Progress& progress = {});

    /// How many nodes cannot run, or go to the host.
    std::size_t count(bool isOnHost) const;
    bool runs() const { return problem.empty() && count(false) == 0; }
    /// "It runs on ort-cuda, with 3 nodes on the CPU."
    std::string verdict(const Target& target) const;

    /// Those that cannot run come first, and then the larger.
    std::vector<Group> groups;
    /// Why the target does not open the file at all, or "".
    std::string problem;
};

std::string_view nameOf(Target::Lack::Cause cause);

} // namespace fuselens
