#include "core/files/convert/expansion.h"

#include "core/model/operators/coverage.h"
#include "core/model/operators/formula.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/protos.h"
#include "core/model/proto/schema.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

/// Copies ONNX nodes into a Formula. `places` maps the names of their values to the formula's ids.
class Transcriber {
public:
    Transcriber(Formula& formula, int opset, const onnx::NodeProto& call)
        : formula_(formula), opset_(opset), call_(call) {}

    std::map<std::string, ValueId> places{{"", {}}};

    void add(const onnx::NodeProto& proto) {
        Node step{.op = proto.op_type(), .opset = opset_};
        for (const std::string& input : proto.input())
            step.inputs.push_back(places[input]);
        for (const onnx::AttributeProto& attribute : proto.attribute()) {
            const auto passed =
                std::ranges::find(call_.attribute(), attribute.ref_attr_name(), &onnx::AttributeProto::name);
            if (attribute.ref_attr_name().empty() || passed != call_.attribute().end())
                step.attributes.emplace_back(
                    attribute.name(), attributeOf(attribute.ref_attr_name().empty() ? attribute : *passed, {}).value);
            if (attribute.has_g())
                throw Error("its definition has a loop or a branch");
        }
        if (step.is("Constant"))
            places[proto.output(0)] = formula_.constant(step.attributes.at(0).tensor());
        else if (step.is("CastLike"))
            places[proto.output(0)] = formula_.cast(step.input(0), formula_.facts(step.input(1)).type);
        else if (step.is("Cast"))
            places[proto.output(0)] = formula_.cast(step.input(0), static_cast<ElementType>(step.integer("to", 0)));
        else if (step.is("Identity"))
            places[proto.output(0)] = step.input(0);
        else
            for (const auto results = formula_.add(step, proto.output_size());
                 const auto [name, place] : std::views::zip(proto.output(), results))
                if (!name.empty())
                    places[name] = place;
    }

private:
    Formula& formula_;
    int opset_;
    const onnx::NodeProto& call_;
};

const onnx::OpSchema* definingSchemaOf(const Node& node) {
    const onnx::OpSchema* schema =
        node.domain.empty() && node.bodies().empty() ? schemaOf(node.op, node.opset) : nullptr;
    // Range is left out because its definition is a Loop.
    return schema && !node.is("Range") && (schema->HasFunction() || schema->HasContextDependentFunction()) ? schema
                                                                                                           : nullptr;
}

/// Replaces the lowest float by -∞ in the mask of an Attention. ONNX Runtime gives zeros for a query whose keys are all
/// masked with the lowest float, but the standard's definition does so only for -∞.
ValueId withLowestAsInfinity(Formula& f, ValueId mask) {
    const ElementType type = mask ? f.facts(mask).type : ElementType::Unknown;
    if (type != ElementType::Float32 && type != ElementType::Float16)
        return mask;
    const double lowest = type == ElementType::Float16 ? -65504 : std::numeric_limits<float>::lowest();
    return f("Where", {f("Greater", {mask, lowest}), mask, -HUGE_VAL});
}

/// The standard's function body, if any, for a node that is written as `call` at `opset`. Attributes that `call` lacks
/// are added to it with their defaults, since the body may refer to them.
std::optional<onnx::FunctionProto> standardFunctionOf(const Node& node, const std::vector<const Facts*>& inputs,
                                                      onnx::NodeProto& call, int opset) {
    const onnx::OpSchema* schema = node.domain.empty() && !node.hasReferences() ? schemaOf(node.op, opset) : nullptr;
    if (!schema)
        return {};
    std::vector<onnx::TypeProto> types;
    for (const Facts* input : inputs)
        types.push_back(input ? typeProto(*input, &Dim::text) : onnx::TypeProto());
    onnx::FunctionProto function;
    if (const onnx::FunctionProto* fixed = schema->HasFunction() ? schema->GetFunction(opset) : nullptr)
        function = *fixed;
    else if (!schema->HasContextDependentFunction() ||
             !schema->BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), function, opset))
        return {};
    for (const auto& [name, attribute] : schema->attributes())
        if (attribute.default_value.has_type() &&
            !std::ranges::contains(call.attribute(), name, &onnx::AttributeProto::name))
            *call.add_attribute() = attribute.default_value;
    return function;
}

Definition transcribed(const Node& node, const std::vector<const Facts*>& inputs, Formula& formula) {
    onnx::NodeProto call = nodeProto(node);
    for (const Facts* input : inputs)
        call.add_input(input ? "given" : "");
    for (const ValueId output : node.outputs)
        call.add_output(output ? "given" : "");
    const auto function = standardFunctionOf(node, inputs, call, node.opset);
    if (!function)
        throw Error("the standard has no definition for this form");
    const auto import =
        std::ranges::find_if(function->opset_import(), isStandardDomain, &onnx::OperatorSetIdProto::domain);
    Transcriber transcriber(
        formula, import == function->opset_import().end() ? node.opset : static_cast<int>(import->version()), call);
    for (const auto [index, name] : std::views::enumerate(function->input()))
        transcriber.places[name] =
            node.is("Attention") && index == 3 ? withLowestAsInfinity(formula, formula.in(index)) : formula.in(index);
    for (const onnx::NodeProto& step : function->node())
        transcriber.add(step);
    std::vector<ValueId> outputs;
    for (const std::string& name : function->output())
        outputs.push_back(transcriber.places[name]);
    return formula.giving(outputs);
}

/// For each step of the definition, whether one of `places` depends on it.
std::vector<bool> stepsNeededFor(const Definition& definition, std::set<ValueId> places) {
    std::vector<bool> isNeeded(definition.steps.size());
    for (const auto [index, step] : std::views::enumerate(definition.steps) | std::views::reverse)
        if (std::ranges::any_of(step.outputs, [&](ValueId place) { return places.contains(place); })) {
            isNeeded[index] = true;
            places.insert_range(step.inputs);
        }
    return isNeeded;
}

} // namespace

bool canUnfuse(const Model& model, const Node& node) {
    return !node.hasReferences() &&
           (node.definition || model.calledBy(node) || model.operatorOf(node).definition || definingSchemaOf(node));
}

bool canComputeInAnotherType(const Node& node) {
    return isStandard(node) && !node.inputs.empty() && node.bodies().empty() && !node.hasReferences() &&
           !node.op.starts_with("Cast");
}

Definition definitionAt(const Model& model, Node node, int opset) {
    if (node.definition) {
        Definition own = *node.definition;
        for (Node& step : own.steps)
            if (const auto* reference =
                    step.is("Constant") ? std::get_if<Attribute::Reference>(&step.attributes.front().value) : nullptr)
                step.attributes = {
                    {"value", std::ranges::find(node.attributes, reference->name, &Attribute::name)->tensor()}};
        return own;
    }
    if (node.is("Attention") && node.output(3))
        throw Error("ONNX Runtime and the standard disagree on its fourth result");
    const Node written = node;
    const Operator& op = model.operatorOf(node);
    const std::string uncovered = uncoveredPartOf(op, node, model.inputFacts(node));
    // The standard's own definition covers what the standard specifies.
    if (!uncovered.empty() && (!definingSchemaOf(node) || !uncoveredPartOf({}, node, {}).empty()))
        throw Error("{}", lackOfCoverage("it", uncovered));
    node.opset = opset;
    Formula formula(model, node);
    return op.definition && uncovered.empty() ? op.definition(formula)
                                              : transcribed(written, model.inputFacts(node), formula);
}

std::optional<Definition> standardDefinition(const Model& model, const Node& node,
                                             const std::vector<const Facts*>& inputs) try {
    Formula formula(model.operators(), node, inputs);
    return definingSchemaOf(node) ? std::optional(transcribed(node, inputs, formula)) : std::nullopt;
} catch (const Error&) {
    return {};
}

Definition definitionFromGraph(const Model& model, Node node, int opset, const onnx::GraphProto& nodes) {
    node.opset = opset;
    Formula formula(model, node);
    const onnx::NodeProto noCall;
    Transcriber transcriber(formula, opset, noCall);
    for (std::size_t index = 0; index < node.inputs.size(); ++index)
        transcriber.places[formatted("in{}", index)] = formula.in(index);
    for (const onnx::NodeProto& step : nodes.node())
        transcriber.add(step);
    std::vector<ValueId> outputs;
    for (std::size_t index = 0; index < node.outputs.size(); ++index)
        outputs.push_back(transcriber.places[formatted("out{}", index)]);
    return formula.giving(outputs);
}

void requireResults(const Model& model, const Node& node, const Definition& definition) {
    for (const auto [index, output] : std::views::enumerate(node.outputs))
        if (output && (index == 0 || model.isRead(output)) &&
            (index >= std::ssize(definition.outputs) || !definition.outputs[index]))
            throw Error("its result {} is read, and has no definition", quote(model[output].name));
}

std::vector<NodeId> expand(Transaction& transaction, NodeId id, const Definition& definition,
                           const std::vector<ValueId>& more) {
    const Model& model = transaction.model();
    Node node = model[id];
    node.inputs.append_range(more);
    requireResults(model, node, definition);
    std::vector<std::pair<ValueId, ValueId>> results;
    for (const auto [index, output] : std::views::enumerate(node.outputs))
        if (output && (index == 0 || model.isRead(output)))
            results.emplace_back(definition.outputs[index], output);

    Patch patch{.site = id};
    std::map<ValueId, Patch::Operand> operands{{{}, ValueId()}};
    for (std::uint32_t place = 0; place < definition.inputs.size(); ++place)
        operands[{place}] = node.input(place);
    node.definition = std::make_shared<Definition>(definition);
    const std::vector<Facts> facts = inferWithin(node, model.inputFacts(node));
    const auto add = [&](Patch::NewValue value) {
        patch.values.push_back(std::move(value));
        return Patch::New{patch.values.size() - 1};
    };
    const std::vector<bool> isNeeded = stepsNeededFor(definition, {std::from_range, results | std::views::keys});
    for (const auto [step, needed] : std::views::zip(definition.steps, isNeeded)) {
        if (!needed)
            continue;
        Patch::NewNode added{step};
        added.node.inputs.clear();
        added.node.outputs.clear();
        for (const ValueId input : step.inputs)
            added.inputs.push_back(operands.at(input));
        for (const ValueId output : step.outputs)
            added.outputs.push_back(operands[output] = add({facts[output.index], step.is("Constant")}));
        if (!step.is("Constant"))
            patch.nodes.push_back(std::move(added));
    }
    for (const auto& [place, result] : results)
        if (const auto* made = std::get_if<Patch::New>(&operands.at(place));
            made && !patch.values[made->index].isConstant && !patch.values[made->index].redefines)
            patch.values[made->index].redefines = result;
        else
            patch.nodes.push_back({{.op = "Identity", .opset = model[node.graph].opset},
                                   {operands.at(place)},
                                   {add({.redefines = result})}});
    return transaction.apply(patch).added;
}

} // namespace fuselens
