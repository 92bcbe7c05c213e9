#include "core/run/runtime/runnable_definitions.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/operators/coverage.h"
#include "core/model/operators/formula.h"

namespace fuselens {

bool runsAsDefinition(const Model& model, const Node& node) {
    return node.input(0) && model.operatorOf(node).has(trait::lacksCpuKernel);
}

onnx::FunctionProto definitionOf(const Model& model, Node node) try {
    if (const std::string part = uncoveredPartOf(model.operatorOf(node), node, model.inputFacts(node)); !part.empty())
        throw Error("{}", lackOfCoverage("it", part));
    node.opset = model.requiredOpset();
    Formula formula(model, node);
    const Definition definition = model.operatorOf(node).definition(formula);
    const auto nameOf = [](ValueId place) { return place ? formatted("v{}", place.index) : ""; };
    onnx::FunctionProto function;
    for (std::uint32_t place = 0; place < definition.inputs.size(); ++place)
        function.add_input(nameOf({place}));
    for (const Node& step : definition.steps) {
        onnx::NodeProto& proto = *function.add_node() = nodeProto(step);
        for (const ValueId input : step.inputs)
            proto.add_input(nameOf(input));
        for (const ValueId output : step.outputs)
            proto.add_output(nameOf(output));
    }
    for (const ValueId output : definition.outputs | std::views::take(node.outputs.size()))
        function.add_output(nameOf(output));
    return function;
} catch (const Error& obstacle) {
    throw Error("{} cannot be run as its definition: {}", node.op, obstacle.what());
}

} // namespace fuselens
