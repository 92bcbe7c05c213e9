// Runs models in the chosen runtime, in child processes. A process starts when it is first needed, and again
// after a crash.
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/run/runtime/choice.h"
#include "core/run/runtime/protocol.h"

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>

namespace fuselens {

/// The runtime rejected a model or its inputs, without crashing.
class Refusal : public Error {
public:
    Refusal(std::string_view runtime, const std::string& cause, bool lacksKernel = false)
        : Error("{} says: {}", runtime, cause), causeLength_(cause.size()), lacksKernel_(lacksKernel) {}

    /// The runtime's own words.
    std::string_view cause() const {
        const std::string_view all = what();
        return all.substr(all.size() - causeLength_);
    }
    /// Whether the only problem is a missing kernel for an element type.
    bool lacksKernel() const { return lacksKernel_; }

private:
    std::size_t causeLength_;
    bool lacksKernel_;
};

/// The runtime rejected the model while loading it, so other inputs will not help.
class LoadRefusal : public Refusal {
public:
    using Refusal::Refusal;
};

/// The runtime was stopped because it exceeded the time or memory limit.
class OverLimit : public Error {
public:
    using Error::Error;
};

/// The limit was that of memory.
class OverMemory : public OverLimit {
public:
    using OverLimit::OverLimit;
};

using Outputs = std::vector<Tensor>;

/// Copies share their processes. Several threads may run models at once, and each then gets a process of its own.
class Runtime {
public:
    /// The defaults suit the small subgraphs of matches, which are checked automatically when a model opens.
    struct Options {
        /// Another program to start in place of the chosen runner.
        std::filesystem::path runner;
        /// The limit for one run, including the time to load the model.
        std::chrono::milliseconds timeout = std::chrono::seconds(30);
        /// The bytes that a process may take beyond its inputs.
        std::optional<std::uint64_t> memory = 4'000'000'000;
        RuntimeChoice::Ptr choice = RuntimeChoice::current();
    };
    struct Answer {
        Outputs outputs;
        /// The duration of the run, without loading.
        double seconds = 0;
    };

    explicit Runtime(Options options);

    void setTimeout(std::chrono::milliseconds timeout) const;

    /// The request behind every method of LoadedModel. `model` is a serialised model, or "@" and a path. A model that
    /// has run recently stays loaded unless `reloads` is set. Throws Refusal, OverLimit, or Error after a crash.
    Answer run(const std::string& model, const Feed& feed, const Progress& progress = {}, RunMode mode = RunMode::Plain,
               bool reloads = false) const;

private:
    struct Pool;
    std::shared_ptr<Pool> pool_;
};

} // namespace fuselens
