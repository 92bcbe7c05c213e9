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

/// Whether the edit would drop anything.
bool hasTraces(const Model& model);

} // namespace fuselens::edits
