// The messages between the core and a runner, the child process that holds a runtime. runner_main.cpp is the runner of
// the bundled runtime, and runner.py that of a user's. A number is 8 bytes, and bytes come after their count.
//
// A request is a mode, whether to reload, a model (its bytes, or "@" and a path), and a name and a tensor for each
// input. The answer is an error text (empty on success), whether the model loaded, the nanoseconds that the run took,
// and a tensor for each output.
#pragma once

#include "core/base/channel.h"
#include "core/model/graph/tensor.h"

namespace fuselens {

enum class RunMode {
    /// Without ONNX Runtime's optimisations. With them, a check would compare its rewrites with ours.
    Plain,
    /// Like Plain, and the model is unloaded afterwards.
    Once,
    /// With all optimisations, as the model would be deployed.
    Deployed,
    /// Like Deployed, but no outputs come back.
    Timed,
    /// Like Once, but leaves the profiler's trace beside the file MODEL, as MODEL.trace*. No outputs come back.
    Traced,
    /// Runs nothing. Three strings come back: the name of the runtime, its version and its provider.
    Describe,
    /// Like Traced, but runs several times with all optimisations. If it can, it also leaves the optimised graph in
    /// MODEL.optimised, with its weights in optimised.data.
    Profiled,
    /// Loads the model as it would be deployed, and runs nothing. A runtime that may split it between providers leaves
    /// the optimised graph as for Profiled. If it tells where nodes went, three strings come back for each: its name,
    /// its
    /// operator and its provider, which is empty if none takes it.
    Placed,
};

enum class Loading { Failed, LacksKernel, Done };

inline void writeTensor(Channel& channel, const Tensor& tensor) {
    channel.write(static_cast<std::int64_t>(tensor.type));
    channel.write(std::ssize(tensor.dims));
    for (const std::int64_t dim : tensor.dims)
        channel.write(dim);
    if (const auto* bytes = std::get_if<std::string>(&tensor.data))
        channel.write(*bytes);
    else
        channel.write(std::get<FileSpan>(tensor.data).read());
}

inline Tensor readTensor(Channel& channel) {
    Tensor tensor{static_cast<ElementType>(channel.readNumber())};
    tensor.dims.resize(channel.readNumber());
    for (std::int64_t& dim : tensor.dims)
        dim = channel.readNumber();
    tensor.data = channel.readBytes();
    return tensor;
}

} // namespace fuselens
