#include "core/run/runtime/execution.h"

#include "core/base/json.h"
#include "core/files/wire.h"

#include <fstream>
#include <utility>

namespace fuselens {
namespace {

/// The recursion is only as deep as bodies are nested.
void addKernelsOf(const onnx::GraphProto& graph, std::vector<Execution::Kernel>& kernels) {
    const std::size_t first = kernels.size();
    for (const onnx::NodeProto& node : graph.node()) {
        kernels.push_back(
            {node.name(), node.op_type(), {std::from_range, node.input()}, {std::from_range, node.output()}, first});
        for (const onnx::AttributeProto& attribute : node.attribute())
            if (attribute.has_g())
                addKernelsOf(attribute.g(), kernels);
    }
}

/// Reads a trace of ONNX Runtime's profiler. It has one event on each line, in the order in which they ended, and may
/// be hundreds of megabytes.
std::vector<Execution::Event> eventsInTrace(const std::filesystem::path& file) {
    constexpr std::string_view suffix = "_kernel_time";
    std::vector<Execution::Event> events;
    std::size_t run = 0;
    double lastStart = 0;
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
        const Json event = Json::parse(line.substr(0, line.rfind('}') + 1), nullptr, false);
        std::string name = event.is_object() ? event.value("name", "") : "";
        run += name == "model_run" ? 1 : 0;
        if (!name.ends_with(suffix) || !event.contains("args"))
            continue;
        const Json& details = event.at("args");
        const std::string op = details.value("op_name", "");
        name.resize(name.size() - suffix.size());
        if (name == op + "_" + details.value("node_index", ""))
            name.clear();
        // A kernel that began before the one that ended last has that in a body. What it takes beyond its bodies is
        // mostly the profiler's work on those.
        const double start = event.value("ts", 0.0);
        const bool hasRunBody = start < std::exchange(lastStart, start);
        // The profiler cuts times down to whole microseconds.
        events.push_back({name, op, shortProviderName(details.value("provider", "")), run,
                          hasRunBody ? 0 : (event.value("dur", 0.0) + 0.5) / 1e6});
    }
    return events;
}

} // namespace

Execution Execution::collect(const std::filesystem::path& model) {
    Execution execution;
    const std::string name = model.filename();
    for (const std::filesystem::path& file : std::vector<std::filesystem::path>(
             std::filesystem::directory_iterator(model.parent_path()), std::filesystem::directory_iterator())) {
        const std::string own = file.filename();
        if (own == name + ".optimised")
            addKernelsOf(parseWithoutWeights(InputFile(file)).graph(), execution.kernels);
        else if (own.starts_with(name + ".trace"))
            execution.events = eventsInTrace(file);
        else if (own != "optimised.data")
            continue;
        std::filesystem::remove(file);
    }
    return execution;
}

std::string shortProviderName(const std::string& name) {
    return printable(name.substr(0, name.find("ExecutionProvider")));
}

} // namespace fuselens
