// An Execution is what a runtime tells of how it runs a model: the graph that is left after its optimisations, and
// where or for how long each node of that graph ran. Those nodes are called kernels, to tell them from the model's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fuselens {

struct Execution {
    struct Kernel {
        /// Empty for the parts of an operator that the runtime has expanded into its definition.
        std::string name;
        std::string op;
        std::vector<std::string> inputs;
        std::vector<std::string> outputs;
        /// The same for all kernels of one graph or body.
        std::size_t graph = 0;

        /// What an Event has to identify its kernel by. Several kernels may share it.
        const std::string& key() const { return name.empty() ? op : name; }
    };

    /// A kernel was given to a provider, or has run there.
    struct Event {
        std::string name;
        std::string op;
        /// As in "CPU" or "WebGpu". Empty if no provider takes it.
        std::string provider;
        /// In a trace, the run that it belongs to, counted from 0.
        std::size_t run = 0;
        /// It is 0 for a kernel such as If, whose time is that of the kernels in its bodies.
        double seconds = 0;

        const std::string& key() const { return name.empty() ? op : name; }
    };

    /// Reads and removes the files that a runner has left beside `model`. protocol.h names them.
    static Execution collect(const std::filesystem::path& model);

    /// In topological order, with each body after its owner. Empty if the runtime cannot write its graph, as when a
    /// provider has compiled a part of it.
    std::vector<Kernel> kernels;
    std::vector<Event> events;
};

/// "WebGpu" for "WebGpuExecutionProvider".
std::string shortProviderName(const std::string& name);

} // namespace fuselens
