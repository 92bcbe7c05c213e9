#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"
#include "core/run/runtime/runtime.h"

namespace fuselens {

/// Runs the main graph a few nodes at a time, so that every result can be seen while only those are kept that later
/// nodes read. ONNX Runtime's optimisations are off.
class StagedRun {
public:
    using Results = std::vector<std::pair<ValueId, TensorPtr>>;

    StagedRun(const Model& model, Feed inputs, Runtime runtime, Progress progress);
    ~StagedRun();
    StagedRun(const StagedRun&) = delete;
    StagedRun& operator=(const StagedRun&) = delete;

    bool isDone() const;
    /// The tensors of the next stage, in the order of computation. The first gives the inputs. Throws Error.
    Results next();

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace fuselens
