#include "core/files/definitions.h"

#include "core/model/graph/description.h"
#include "core/model/graph/draft.h"
#include "core/model/graph/operator.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/protos.h"

#include <algorithm>

namespace fuselens {
namespace {

/// Calls with equal keys can share one function.
std::string keyOf(const Node& call) {
    using description::append;
    std::string key = call.fullOp();
    for (const Attribute& attribute : call.attributes)
        append(key, attribute.name);
    append(key, call.definition->inputs);
    append(key, call.definition->outputs);
    for (const Node& step : call.definition->steps) {
        append(key, nodeProto(step).SerializeAsString() + (step.definition ? keyOf(step) : ""));
        append(key, step.inputs);
        append(key, step.outputs);
        append(key, step.opset);
    }
    return key;
}

/// Adds a function for the call and returns its name. Its values get this call's facts, which raising the opset needs.
std::string addFunction(Draft& model, const Node& call) {
    const Definition& definition = *call.definition;
    const std::vector<Facts> facts = inferWithin(call, model.inputFacts(call));
    Node callee{.op = call.op, .domain = call.domain};
    for (int count = 2; model.calledBy(callee); ++count)
        callee.op = formatted("{}_{}", call.op, count);
    const GraphId graph =
        model.add(Graph{.kind = Graph::Kind::Function,
                        .name = callee.op,
                        .domain = call.domain,
                        .opset = model[Model::mainGraph].opset,
                        .attributes = {std::from_range, call.attributes | std::views::transform(&Attribute::name)}});
    std::vector<ValueId> places;
    const auto addPlace = [&](const std::string& name, Value::Kind kind) {
        return places.emplace_back(
            model.add(Value{.name = name, .kind = kind, .graph = graph, .facts = facts[places.size()]}));
    };
    for (const std::string& name : definition.inputs) {
        const ValueId id = addPlace(name, Value::Kind::Input);
        model.edit(graph).inputs.push_back(id);
    }
    for (Node step : definition.steps) {
        for (ValueId& input : step.inputs)
            input = input ? places[input.index] : input;
        for (ValueId& output : step.outputs)
            output = addPlace(formatted("{}_{}", step.op, output.index), Value::Kind::Result);
        step.graph = graph;
        step.position = places.size();
        // A Constant is the same at any opset that has its attribute.
        step.opset = step.is("Constant") ? std::max(call.opset, model.requiredOpset()) : step.opset;
        model.add(std::move(step));
    }
    for (const ValueId output : definition.outputs)
        model.addOutput(graph, places[output.index]);
    return callee.op;
}

} // namespace

bool hasDefinitions(const Model& model) {
    return std::ranges::any_of(model.nodes(), [&](NodeId id) { return model[id].definition != nullptr; });
}

Model withFunctions(const Model& model) {
    Draft draft(model);
    std::map<std::string, std::string> names;
    // The steps of a function may have definitions too.
    for (NodeId id{0}; id.index < draft.nodeIdLimit(); ++id.index)
        if (draft.has(id) && draft[id].definition) {
            const Node call = draft[id];
            const auto [entry, isNew] = names.try_emplace(keyOf(call));
            if (isNew)
                entry->second = addFunction(draft, call);
            draft.undefine(id, entry->second);
        }
    return draft;
}

Model withoutDefinitions(const Model& model) {
    Draft draft(model);
    for (const NodeId id : model.nodes())
        if (const Node& node = model[id]; node.definition) {
            if (model.calledBy({.op = node.op, .domain = node.domain}))
                throw Error("The model has a function {} of its own, which a node without a body would call. Give your "
                            "operator another name.",
                            quote(node.fullOp()));
            draft.undefine(id, node.op);
        }
    return draft;
}

} // namespace fuselens
