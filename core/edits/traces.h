// The edit that drops what an exporter has noted about the code behind each node. Those notes can take megabytes, and
// hold the paths of the machine that made the export. The names of the modules stay.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

struct DropTraces {
    static constexpr auto key = "drop_traces";

    static Fields fields() { return {}; }
    static std::string description() { return "Drop the exporter's stack traces"; }
};
Claim apply(Model& model, const DropTraces& edit);

/// How many nodes the edit would drop something from.
std::size_t nodesWithTraces(const Model& model);

} // namespace fuselens::edits
