#include "core/compare/reach.h"

#include "core/model/graph/draft.h"
#include "core/model/graph/order.h"
#include "core/run/loaded_model.h"

#include <algorithm>

namespace fuselens {
namespace {

/// For each node id, whether the node is a source, holds one in a body, or calls a function that does.
std::vector<bool> holdersOf(const Model& model, const std::function<bool(NodeId)>& isSource) {
    std::unordered_map<GraphId, std::vector<NodeId>> callers;
    std::vector<NodeId> open;
    for (const NodeId id : model.nodes()) {
        if (const GraphId function = model.calledBy(model[id]))
            callers[function].push_back(id);
        if (isSource(id))
            open.push_back(id);
    }
    std::vector<bool> holds(model.nodeIdLimit());
    while (!open.empty()) {
        const NodeId id = open.back();
        open.pop_back();
        holds[id.index] = true;
        if (const NodeId owner = model[model[id].graph].owner; owner && !holds[owner.index])
            open.push_back(owner);
        if (const auto calls = callers.extract(model[id].graph))
            open.append_range(calls.mapped());
    }
    return holds;
}

std::string markOf(GraphId body) {
    return formatted("fuselens ran body {};", body.index);
}

} // namespace

std::set<std::string> outputsDependingOn(const Model& model, const std::function<bool(NodeId)>& isSource,
                                         bool ignoresShapeReads) {
    std::vector<bool> isAfter = holdersOf(model, isSource);
    const auto follows = [&](ValueId id) { return id && model[id].producer && isAfter[model[id].producer.index]; };
    const Order order(model);
    for (const NodeId id : order.nodesOf(Model::mainGraph))
        isAfter[id.index] = !(ignoresShapeReads && (model[id].is("Shape") || model[id].is("Size"))) &&
                            (isAfter[id.index] || std::ranges::any_of(model[id].inputs, follows) ||
                             std::ranges::any_of(order.captures(id), follows));
    std::set<std::string> names;
    for (const ValueId id : model[Model::mainGraph].outputs | std::views::filter(follows))
        names.insert(model[id].name);
    return names;
}

bool quantises(const Model& model) {
    return std::ranges::any_of(model.nodes(), [&](NodeId id) { return model[id].op.contains("Quantize"); });
}

std::set<GraphId> bodiesNotRun(const Model& original, std::set<GraphId> bodies, const std::vector<Feed>& feeds,
                               const Runtime::Options& options, const Progress& progress) {
    if (bodies.empty())
        return {};
    Draft model(original);
    // Each body gets a node whose name then shows in ONNX Runtime's trace.
    for (const GraphId body : bodies) {
        const TensorPtr one = Tensor::of(ElementType::Float32, {}, {1});
        const ValueId input = model.add(Value{.name = "fuselens_one",
                                              .kind = Value::Kind::Initializer,
                                              .graph = model.rootOf(body),
                                              .facts = Facts::of(one),
                                              .stored = one,
                                              .added = true});
        const ValueId output = model.add(Value{.name = markOf(body), .graph = body, .added = true});
        model.add(Node{.op = "Neg", .inputs = {input}, .outputs = {output}, .graph = body, .opset = model[body].opset});
    }
    const LoadedModel loaded(model, {.runtime = options});
    for (const Feed& feed : feeds) {
        try {
            for (const Execution::Event& event : loaded.trace(feed, progress, RunMode::Traced).events)
                std::erase_if(bodies, [&](GraphId body) { return event.name.contains(markOf(body)); });
        } catch (const Error&) {
            continue;
        }
        if (bodies.empty())
            return {};
    }
    return bodies;
}

} // namespace fuselens
