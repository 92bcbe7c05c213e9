// Prepares a model for ONNX Runtime's CPU provider. An operator without a CPU kernel is replaced by its definition in
// other operators, and an opset that is too new is lowered. Random operators are made repeatable, since two models can
// be compared only if they draw the same numbers in every run.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"
#include "core/model/graph/source.h"

namespace fuselens {

struct Runnable {
    /// The serialised model, or "@" and a path.
    std::string model;
    /// The operators that were replaced by their definitions.
    std::vector<std::string> byDefinition;
    /// Whether the model must be reloaded before each run in order to repeat its random numbers.
    bool needsReloading = false;
    /// Holds the file, if one had to be written.
    std::shared_ptr<const TemporaryFolder> folder;

    /// Serialises the model with all its weights, which suits only small models.
    static Runnable inMemory(const Model& model);
    /// Writes the model to a temporary file. The `probes` are values that become further outputs, and the `exposed`
    /// constants of the main graph become inputs.
    static Runnable inFile(const Model& model, const Progress& progress, const std::vector<std::string>& probes = {},
                           const std::vector<ValueId>& exposed = {});
    /// Writes a message that was derived from `runnableProto(model)` to a temporary file.
    static Runnable inFile(onnx::ModelProto&& proto, const Model& model, const Progress& progress);
    /// Like `inFile`, but nodes and their results are named by the marks of node_marks.h.
    static Runnable marked(const Model& model, const Progress& progress);
    /// Writes the model as an export would, without any of the changes that help it to run, and perhaps with marks.
    static Runnable asExported(const Model& model, bool hasMarks, const Progress& progress);
    /// The file that the model was read from, unless that needs a change to run.
    static std::optional<Runnable> asRead(const Model& model);
};

/// The message that `Runnable::inFile` writes.
onnx::ModelProto runnableProto(const Model& model);

bool drawsRandomNumbers(const Model& model, const Node& node);

} // namespace fuselens
