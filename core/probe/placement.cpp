#include "core/probe/placement.h"

#include "core/base/sort_unique.h"
#include "core/files/read.h"
#include "core/probe/kernel_map.h"
#include "core/run/loaded_model.h"
#include "core/run/runtime/node_marks.h"
#include "core/run/samples/model_inputs.h"

#include <algorithm>

namespace fuselens {
namespace {

/// In this order, so that a node counts as on the CPU if a part of it is.
enum class Side { Unknown, Device, Cpu };

bool copiesBetweenProviders(const Execution::Kernel& kernel) {
    return kernel.op == "MemcpyToHost" || kernel.op == "MemcpyFromHost";
}

/// Before 1.24, ONNX Runtime tells a kernel's provider only in the trace of a run.
Execution traceAtSmallSizes(const Model& model, const LoadedModel& loaded, const Progress& progress) {
    Execution execution;
    firstThatRuns(Dimensions(model, {}).candidates(0), "the model", [&](const Sizes& sizes) {
        const Feed feed = generateInputs(model, sizes, {});
        loaded.time(feed, progress); // unlike a trace, this does not load the model anew for each size
        execution = loaded.trace(feed, progress, RunMode::Profiled);
    });
    return execution;
}

/// The side of each node, by its index. `unlisted` is that of a kernel without an event.
std::vector<Side> sidesOfNodes(const Model& model, const Execution& execution, Side unlisted) {
    std::vector<Side> sides(model.nodeIdLimit());
    std::unordered_map<std::string_view, Side> byKey;
    for (const Execution::Event& event : execution.events) {
        const Side side = event.provider == "CPU" ? Side::Cpu : Side::Device;
        if (const NodeMark mark = NodeMark::in(event.name, model); mark.node && !mark.output)
            sides[mark.node.index] = std::max(sides[mark.node.index], side);
        // A key that occurs on both sides is no evidence for the CPU.
        Side& ofKey = byKey.try_emplace(event.key(), side).first->second;
        ofKey = std::min(ofKey, side);
    }
    if (execution.kernels.empty()) {
        // The provider has compiled its part, and the names of its nodes may be gone.
        for (const NodeId id : model.nodes())
            if (sides[id.index] == Side::Unknown && !model[id].is("Constant") &&
                model.rootOf(model[id].graph) == Model::mainGraph)
                sides[id.index] = Side::Device;
        return sides;
    }

    const KernelMap map = KernelMap::of(model, execution.kernels);
    std::vector<Side> ofKernels(map.groups.size());
    for (const auto [kernel, group] : std::views::zip(execution.kernels, map.groupOfKernel))
        if (group && !copiesBetweenProviders(kernel))
            ofKernels[*group] = std::max(ofKernels[*group], byKey[kernel.key()]);
    for (const auto [group, ofItsKernels] : std::views::zip(map.groups, ofKernels)) {
        // A node that the runtime has named is better evidence than a kernel that was traced back to it.
        const auto named =
            std::ranges::find_if(group.nodes, [&](NodeId id) { return sides[id.index] != Side::Unknown; });
        const Side side = named == group.nodes.end() ? ofItsKernels : sides[named->index];
        for (const NodeId id : group.nodes)
            if (sides[id.index] == Side::Unknown)
                sides[id.index] = side == Side::Unknown ? unlisted : side;
    }
    return sides;
}

/// The copies that the runtime has put into its graph, each as a result of a node and whether it goes to the CPU.
std::vector<std::pair<NodeMark, bool>> copiesIn(const Model& model, const std::vector<Execution::Kernel>& kernels) {
    std::vector<std::pair<NodeMark, bool>> copies;
    // A value without a mark counts as the result of its kernel's node, or else as what that kernel has converted.
    std::unordered_map<std::string_view, NodeMark> marks;
    for (const Execution::Kernel& kernel : kernels) {
        NodeMark fallback = NodeMark::in(kernel.name, model);
        if (!fallback.node && !kernel.inputs.empty())
            fallback = marks[kernel.inputs.front()];
        for (const std::string& output : kernel.outputs) {
            const NodeMark own = NodeMark::in(output, model);
            const NodeMark& mark = marks[output] = own.node ? own : fallback;
            if (mark.node && copiesBetweenProviders(kernel))
                copies.emplace_back(mark, kernel.op == "MemcpyToHost");
        }
    }
    return copies;
}

/// Like `copiesIn`, for a runtime that does not show its graph: the results that are read on the other side.
std::vector<std::pair<NodeMark, bool>> edgesBetween(const Model& model, const std::vector<Side>& sides) {
    std::vector<std::pair<NodeMark, bool>> edges;
    for (const NodeId id : model.nodes())
        for (const auto [index, output] : std::views::enumerate(model[id].outputs)) {
            const auto isAcross = [&](Use use) { return sides[use.node.index] != sides[id.index]; };
            if (output && sides[id.index] != Side::Unknown && !model[output].facts.tensor() &&
                std::ranges::any_of(model.usesOf(output), isAcross))
                edges.emplace_back(NodeMark{id, index}, sides[id.index] == Side::Device);
        }
    return edges;
}

/// For a provider of ONNX Runtime that leaves some nodes to the CPU.
void split(Placement& placement, const Model& original, const InlinedModel& inlined, const LoadedModel& loaded,
           const Progress& progress) {
    const Model& model = inlined.model();
    Execution execution = loaded.place(progress);
    // The list lacks the float16 nodes that the CPU gets once Casts are around them. A trace lacks what did not run.
    Side unlisted = Side::Cpu;
    if (execution.events.empty() && model.operatorCount() > 0) {
        execution = traceAtSmallSizes(model, loaded, progress);
        unlisted = Side::Unknown;
    }
    const std::vector<Side> sides = sidesOfNodes(model, execution, unlisted);
    std::map<NodeId, Side> ofOriginals; // each call of a function may go its own way
    for (const NodeId id : model.nodes())
        if (const NodeId shown = inlined.originalOf(id); shown && sides[id.index] != Side::Unknown)
            ofOriginals[shown] = std::max(ofOriginals[shown], sides[id.index]);
    for (const auto [id, side] : ofOriginals)
        (side == Side::Cpu ? placement.onCpu : placement.onDevice).push_back(id);

    for (const auto& [mark, isToCpu] :
         execution.kernels.empty() ? edgesBetween(model, sides) : copiesIn(model, execution.kernels))
        if (const NodeId shown = inlined.originalOf(mark.node))
            if (const ValueId value = original[shown].output(mark.output.value_or(0)))
                placement.crossings.push_back({value, isToCpu});
    sortUnique(placement.crossings);
}

} // namespace

Placement Placement::of(const Model& model, const RunSettings& settings) {
    if (const auto missing = missingWeightsOf(model); !missing.empty())
        throw Error("{}", missing.front());
    if (const auto limit = settings.runtime.memory; limit && Parameters::of(model).bytes > *limit)
        throw OverLimit("its weights are over the limit of {}", byteSize(*limit));
    const RuntimeChoice& choice = *settings.runtime.choice;
    const Progress progress = settings.progress.as("Asking the runtime");
    const bool splits = choice.isOnnxRuntime() && !choice.isOnnxRuntimeOnCpu();
    const auto inlined = splits ? std::optional<InlinedModel>(model) : std::nullopt;
    const Model& given = inlined ? inlined->model() : model;
    const LoadedModel loaded(Runnable::asExported(given, !choice.isOnnxRuntimeOnCpu(), progress),
                             Runtime(settings.runtime));
    Placement placement{choice.about.provider};
    try {
        if (inlined) {
            split(placement, model, *inlined, loaded, progress);
            return placement;
        }
        for (const Execution::Event& event : loaded.place(progress).events)
            if (event.provider.empty()) {
                placement.refusal = formatted("{} lacks some of its operators", choice.about.name);
                if (const NodeId id = NodeMark::in(event.name, model).node)
                    placement.refused.push_back(id);
            }
        sortUnique(placement.refused);
    } catch (const LoadRefusal& refusal) {
        placement.refusal = withoutMarks(refusal.what(), given);
        const NodeId named = NodeMark::in(refusal.what(), given).node;
        if (const NodeId id = named && inlined ? inlined->originalOf(named) : named)
            placement.refused = {id};
    } catch (const Error& failure) {
        throw Error("{}", withoutMarks(failure.what(), given));
    }
    return placement;
}

} // namespace fuselens
