// The settings that everything which runs a whole model takes: sizes, inputs and limits.
#pragma once

#include "core/base/process.h"
#include "core/run/runtime/runtime.h"
#include "core/run/samples/sizes.h"

namespace fuselens {

struct Inputs;

struct RunSettings {
    /// The sizes that the user has chosen for named dimensions. The others are picked so that the model runs.
    Sizes dims;
    /// The user's sets of inputs. An input that a set lacks is generated.
    std::vector<Feed> inputs;
    Runtime::Options runtime{.timeout = std::chrono::minutes(20), .memory = std::nullopt};
    Progress progress;
    /// Where the user's sets come from, so that reports can name and show them. It may be null.
    std::shared_ptr<const Inputs> origins;
};

/// The limits for a run of a whole model that the user has not asked for, such as the check of an export.
inline Runtime::Options modestLimits() {
    return {.timeout = std::chrono::minutes(2), .memory = physicalMemory() / 2};
}

} // namespace fuselens
