#pragma once

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/graph/tensor.h"
#include "core/verify/protocol.h"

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
        /// The bytes that it may take beyond its inputs. Matches run unasked as soon as a model opens.
        std::optional<std::uint64_t> memory = 4'000'000'000;
    };

    explicit Runtime(Options options) : options_(std::move(options)) {}

    /// `model` is a serialised model, or "@" and a path; recent ones are not loaded again. Throws Refusal, or Error if
    /// ONNX Runtime crashes or takes too much time or memory. `whileWaiting` may throw to give up.
    std::vector<Tensor> run(const std::string& model, const Feed& feed,
                            const std::function<void()>& whileWaiting = {}) {
        return ask(RunMode::Plain, model, feed, whileWaiting).outputs;
    }
    /// The same for the seconds that the run takes, without loading.
    double time(RunMode mode, const std::string& model, const Feed& feed, const std::function<void()>& whileWaiting) {
        return ask(mode, model, feed, whileWaiting).seconds;
    }

private:
    struct Answer {
        std::vector<Tensor> outputs;
        double seconds = 0;
    };

    Answer ask(RunMode mode, const std::string& model, const Feed& feed, const std::function<void()>& whileWaiting);

    Options options_;
    std::optional<ChildProcess> runner_;
};

} // namespace fuselens
