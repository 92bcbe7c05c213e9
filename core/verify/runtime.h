#pragma once

#include "core/base/error.h"
#include "core/graph/tensor.h"

#include <chrono>
#include <functional>
#include <map>

namespace fuselens {

/// ONNX Runtime is well, and rejects a model or its inputs.
class Refusal : public Error {
public:
    using Error::Error;

    /// Whether it merely lacks a kernel for a type.
    bool lacksKernel() const { return std::string_view(what()).contains("Could not find an implementation"); }
};

using Feed = std::map<std::string, TensorPtr>;

/// ONNX Runtime's CPU provider, in a child process that starts when first needed and again after a crash.
class Runtime {
public:
    struct Options {
        /// Empty for the fuselens-runner beside the core library.
        std::filesystem::path runner;
        std::chrono::milliseconds patience = std::chrono::seconds(30);
    };

    explicit Runtime(Options options) : options_(std::move(options)) {}
    ~Runtime() { stop(); }
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;

    /// `model` is a serialised model, or "@" and a path; recent ones are not loaded again. Throws Refusal, or Error if
    /// ONNX Runtime crashes or does not answer in time. `whileWaiting` may throw to give up.
    std::vector<Tensor> run(const std::string& model, const Feed& feed, const std::function<void()>& whileWaiting = {});

private:
    void start();
    void stop();

    Options options_;
    int process_ = -1;
    int socket_ = -1;
};

} // namespace fuselens
