#pragma once

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/model/graph/tensor.h"
#include "core/run/runtime/protocol.h"

#include <chrono>
#include <functional>
#include <map>

namespace fuselens {

/// ONNX Runtime is well, and rejects a model or its inputs.
class Refusal : public Error {
public:
    explicit Refusal(const std::string& message, bool lacksKernel = false)
        : Error("ONNX Runtime says: {}", message), lacksKernel_(lacksKernel) {}

    /// Whether it merely lacks a kernel for a type.
    bool lacksKernel() const { return lacksKernel_; }

private:
    bool lacksKernel_;
};

/// It rejects the model, whatever the inputs.
class LoadRefusal : public Refusal {
public:
    using Refusal::Refusal;
};

/// ONNX Runtime was stopped for the time or memory that it took.
class OverLimit : public Error {
public:
    using Error::Error;
};

using Outputs = std::vector<Tensor>;

/// ONNX Runtime's CPU provider, in a child process that starts when first needed and again after a crash.
class Runtime {
public:
    struct Options {
        /// Empty for the fuselens-runner beside the core library.
        std::filesystem::path runner;
        std::chrono::milliseconds patience = std::chrono::seconds(30);
        /// The bytes that it may take beyond its inputs. Matches run unasked as soon as a model opens.
        std::optional<std::uint64_t> memory = 4'000'000'000;
    };

    explicit Runtime(Options options) : options_(std::move(options)) {}

    void setPatience(std::chrono::milliseconds patience) { options_.patience = patience; }

    /// `model` is a serialised model, or "@" and a path. A recent one is loaded again only if asked for `anew`, which
    /// restarts its random operators. Throws Refusal, OverLimit, or Error if ONNX Runtime crashes. `whileWaiting` may
    /// throw to give up.
    Outputs run(const std::string& model, const Feed& feed, const std::function<void()>& whileWaiting = {},
                RunMode mode = RunMode::Plain, bool anew = false) {
        return ask(mode, anew, model, feed, whileWaiting).outputs;
    }
    /// The same for the seconds that the run takes, without loading.
    double time(RunMode mode, const std::string& model, const Feed& feed, const std::function<void()>& whileWaiting) {
        return ask(mode, false, model, feed, whileWaiting).seconds;
    }

private:
    struct Answer {
        Outputs outputs;
        double seconds = 0;
    };

    Answer ask(RunMode mode, bool anew, const std::string& model, const Feed& feed,
               const std::function<void()>& whileWaiting);

    Options options_;
    std::optional<ChildProcess> runner_;
};

} // namespace fuselens
