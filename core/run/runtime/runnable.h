#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"
#include "core/model/graph/source.h"

#include <set>

namespace fuselens {

/// A model as Runtime takes it. An operator without a CPU kernel is replaced by its definition in other operators,
/// and an opset that is too new by the nearest that means the same.
struct Runnable {
    std::string model;
    /// The operators that were replaced.
    std::vector<std::string> byDefinition;
    /// Whether it draws the same random numbers only in the first run after it is loaded.
    bool needsReloading = false;
    /// Holds the file, if one had to be written.
    std::shared_ptr<const TemporaryFolder> folder;

    /// For small models.
    static Runnable inMemory(const Model& model);
    /// Writes the model to a temporary file. The `probes` are values that become further outputs, and the `exposed`
    /// constants of the main graph become inputs.
    static Runnable inFile(const Model& model, const Progress& progress, const std::vector<std::string>& probes = {},
                           const std::vector<ValueId>& exposed = {});
    /// The same for a message that is made from `runnableProto(model)`.
    static Runnable inFile(onnx::ModelProto&& proto, const Model& model, const Progress& progress);
    /// The same for a trace. Where ONNX Runtime replaces a standard operator by its definition, the parts lose the
    /// node's name. So the nodes that are `spelledOut` are replaced beforehand.
    static Runnable traced(const Model& model, const std::set<NodeId>& expanded, const Progress& progress);
    /// The node that an event of such a trace belongs to. None for what ONNX Runtime has added.
    static NodeId nodeInTrace(std::string_view event);
    /// The file that the model was read from, unless that needs a change to run.
    static std::optional<Runnable> asRead(const Model& model);
};

/// The message that `Runnable::inFile` writes.
onnx::ModelProto runnableProto(const Model& model);

bool drawsRandomNumbers(const Model& model, const Node& node);

} // namespace fuselens
