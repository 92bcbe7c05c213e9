#pragma once

#include "core/base/progress.h"
#include "core/graph/model.h"

namespace fuselens {

/// A model as Runtime takes it. An operator without a CPU kernel is replaced by its definition in other operators.
struct Runnable {
    std::string model;
    /// The operators that were replaced.
    std::vector<std::string> byDefinition;

    /// For small models.
    static Runnable inMemory(const Model& model);
    /// Writes the model to `path`, with `probes` as further outputs.
    static Runnable inFile(const Model& model, const std::filesystem::path& path,
                           const std::vector<std::string>& probes, const Progress& progress);
};

} // namespace fuselens
