// A Placement says which provider the chosen runtime gives each node of a model to, and where data crosses between
// them. It comes from loading the model there, as it would be deployed.
#pragma once

#include "core/model/graph/model.h"
#include "core/run/settings.h"

namespace fuselens {

struct Placement {
    /// A value that is copied between the device and the CPU.
    struct Crossing {
        ValueId value;
        bool isToCpu = false;

        auto operator<=>(const Crossing&) const = default;
    };

    /// Throws Error if the runtime gives no answer, as when weights are missing or a limit is passed.
    static Placement of(const Model& model, const RunSettings& settings);

    /// The provider that was chosen, as in "WebGpu". For "CPU", there is nothing to split.
    std::string provider;
    /// Why the model does not load, or "".
    std::string refusal;
    /// The nodes that keep it from loading, if the runtime tells.
    std::vector<NodeId> refused;
    /// The nodes that the provider took, and those that it left to the CPU, sorted. A node that the runtime has folded
    /// into a constant is in neither list.
    std::vector<NodeId> onDevice;
    std::vector<NodeId> onCpu;
    std::vector<Crossing> crossings;
};

} // namespace fuselens
