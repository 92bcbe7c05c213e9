// The messages between the core and the runner, the child process that holds ONNX Runtime.
//
// A request is a mode, a model (its bytes, or "@" and a path), the names of its inputs and a tensor for each.
// The answer is an error text, empty on success, the nanoseconds that the run took, and a tensor for each output.
#pragma once

#include "core/graph/tensor.h"

#include <functional>

namespace fuselens {

enum class RunMode {
    /// The graph as it is. With its own fusions on, ONNX Runtime would compare its rewrite with ours.
    Plain,
    /// As it would be deployed. No outputs come back.
    Timed,
    /// The graph as it is, several times, with ONNX Runtime's trace written beside the model. No outputs come back.
    Traced,
};

/// Reads and writes over a socket. Throws Error when the other end has gone.
class Channel {
public:
    /// `whileWaiting` is called several times a second during a wait, and may throw to end it.
    explicit Channel(int socket, std::function<void()> whileWaiting = {})
        : socket_(socket), whileWaiting_(std::move(whileWaiting)) {}

    void write(std::int64_t number);
    void write(std::string_view bytes);
    void write(const Tensor& tensor);
    std::int64_t readNumber();
    std::string readBytes();
    Tensor readTensor();

private:
    void transfer(char* bytes, std::size_t size, bool sending);

    int socket_;
    std::function<void()> whileWaiting_;
};

} // namespace fuselens
