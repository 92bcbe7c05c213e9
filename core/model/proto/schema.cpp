#include "core/model/proto/schema.h"

#include "core/base/text.h"
#include "core/model/proto/protos.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

const onnx::OpSchema* schemaFor(const Node& node) {
    return onnx::OpSchemaRegistry::Schema(node.op, node.domain.empty() ? node.opset : INT32_MAX, node.domain);
}

std::string parameterName(const std::vector<onnx::OpSchema::FormalParameter>& parameters, std::size_t index) {
    const bool isNamed = index < parameters.size() && parameters[index].GetOption() != onnx::OpSchema::Variadic;
    return isNamed ? parameters[index].GetName() : std::to_string(index);
}

Attribute::Value kindOf(onnx::AttributeProto::AttributeType type) {
    using Proto = onnx::AttributeProto;
    static const std::map<Proto::AttributeType, Attribute::Value> kinds{
        {Proto::INT, std::int64_t()},          {Proto::FLOAT, 0.F},
        {Proto::STRING, std::string()},        {Proto::INTS, Integers()},
        {Proto::FLOATS, std::vector<float>()}, {Proto::STRINGS, std::vector<std::string>()}};
    return kinds.contains(type) ? kinds.at(type) : Attribute::Value();
}

} // namespace

std::string inputName(const Model& model, const Node& node, std::size_t index) {
    if (const auto& names = model.operatorOf(node).inputs; index < names.size())
        return names[index];
    const auto* schema = schemaFor(node);
    return schema ? parameterName(schema->inputs(), index) : std::to_string(index);
}

std::size_t requiredInputs(const Node& node) {
    const auto* schema = schemaFor(node);
    return schema ? schema->min_input() : 0;
}

std::string outputName(const Node& node, std::size_t index) {
    const auto* schema = schemaFor(node);
    return schema ? parameterName(schema->outputs(), index) : std::to_string(index);
}

std::string documentationOf(const Node& node) {
    const auto* schema = schemaFor(node);
    return schema && schema->doc() ? schema->doc() : "";
}

Attribute defaultOf(const Node& node, const std::string& attribute) {
    const auto* schema = schemaFor(node);
    if (!schema || !schema->attributes().contains(attribute) ||
        !schema->attributes().at(attribute).default_value.has_type())
        return {attribute};
    return attributeOf(schema->attributes().at(attribute).default_value, {});
}

bool isDefaultAttribute(const Node& node, const Attribute& attribute) {
    if (const auto* list = std::get_if<Integers>(&attribute.value)) {
        const auto isAll = [&](std::int64_t number) { return std::ranges::count(*list, number) == std::ssize(*list); };
        return attribute.name == "pads" ? isAll(0)
                                        : (attribute.name == "strides" || attribute.name == "dilations") && isAll(1);
    }
    return !std::holds_alternative<Attribute::Opaque>(attribute.value) &&
           defaultOf(node, attribute.name).value == attribute.value;
}

std::optional<std::map<std::string, AttributeSpecification>> attributesOf(const Node& node) {
    const auto* schema = schemaFor(node);
    if (!schema)
        return {};
    std::map<std::string, AttributeSpecification> all;
    for (const auto& [name, attribute] : schema->attributes())
        all[name] = {attribute.type == onnx::AttributeProto::TENSOR ? TensorPtr() : kindOf(attribute.type),
                     attribute.required, attribute.description};
    return all;
}

bool hasAttribute(const Node& node, const std::string& name) {
    const auto* schema = schemaFor(node);
    return schema && schema->attributes().contains(name);
}

std::size_t mostInputs(const Node& node) {
    const auto* schema = schemaFor(node);
    return schema ? schema->max_input() : 0;
}

bool isStandard(const Node& node) {
    return schemaFor(node) != nullptr;
}

std::string violationOfSchema(const Node& node) try {
    if (const auto* schema = node.source && !node.hasReferences() ? schemaFor(node) : nullptr) {
        onnx::NodeProto proto = nodeProto(node);
        for (const ValueId input : node.inputs)
            proto.add_input(input ? "given" : "");
        for (const ValueId output : node.outputs)
            proto.add_output(output ? "given" : "");
        schema->Verify(proto);
    }
    return "";
} catch (const std::runtime_error& complaint) {
    const std::string_view text = complaint.what();
    return printable(text.substr(0, text.find('\n')), 400);
}

bool takesFloat16(const Node& node, std::size_t index) {
    const auto* schema = schemaFor(node);
    return schema && !schema->inputs().empty() &&
           std::ranges::any_of(schema->inputs()[std::min(index, schema->inputs().size() - 1)].GetTypes(),
                               [](const std::string* type) { return *type == "tensor(float16)"; });
}

bool sharesFirstType(const Node& node, std::size_t index, bool isOutput) {
    const auto* schema = schemaFor(node);
    if (!schema || schema->inputs().empty())
        return false;
    const auto& parameters = isOutput ? schema->outputs() : schema->inputs();
    // The condition of a Where comes first.
    const std::string& first = schema->inputs()[node.is("Where") ? 1 : 0].GetTypeStr();
    return parameters[std::min(index, parameters.size() - 1)].GetTypeStr() == first;
}

std::optional<Signature> signatureOf(const std::string& domain, const std::string& op) {
    std::optional<Signature> all;
    for (const auto* schema = onnx::OpSchemaRegistry::Schema(op, INT32_MAX, domain); schema;
         schema = onnx::OpSchemaRegistry::Schema(op, schema->since_version() - 1, domain)) {
        if (!all)
            all = {SIZE_MAX};
        all->fewestInputs = std::min<std::size_t>(all->fewestInputs, schema->min_input());
        all->mostInputs = std::max<std::size_t>(all->mostInputs, schema->max_input());
        for (const auto& [name, attribute] : schema->attributes())
            all->attributes.try_emplace(name, kindOf(attribute.type));
    }
    return all;
}

std::vector<std::string> specifiedOperators() {
    std::vector<std::string> names;
    for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas())
        names.push_back(Node{schema.Name(), schema.domain()}.fullOp());
    return names;
}

int lowestOpsetFor(const Node& node, std::size_t inputCount) {
    const auto* newest = node.domain.empty() ? schemaOf(node.op, INT32_MAX) : nullptr;
    for (int opset = node.opset; newest && opset <= std::max(node.opset, newest->since_version()); ++opset)
        if (const auto* schema = schemaOf(node.op, opset);
            schema && std::cmp_less_equal(schema->min_input(), inputCount) &&
            std::cmp_less_equal(inputCount, schema->max_input()) &&
            std::ranges::all_of(node.attributes,
                                [&](const Attribute& own) { return schema->attributes().contains(own.name); }))
            return opset;
    return node.opset;
}

ElementType typeForNumber(const Node& node, std::size_t index, const std::vector<const Facts*>& inputs) {
    const auto known = std::ranges::find_if(inputs, [](const Facts* input) { return input != nullptr; });
    const ElementType first = known == inputs.end() ? ElementType::Float32 : (*known)->type;
    const auto* schema = schemaFor(node);
    if (!schema || schema->inputs().empty())
        return first;
    const auto parameter = [&](std::size_t at) -> const auto& {
        return schema->inputs()[std::min(at, schema->inputs().size() - 1)];
    };
    for (const auto [other, facts] : std::views::enumerate(inputs))
        if (facts && parameter(other).GetTypeStr() == parameter(index).GetTypeStr())
            return facts->type;
    const auto isAllowed = [&](std::string_view type) {
        return std::ranges::any_of(parameter(index).GetTypes(),
                                   [&](const std::string* allowed) { return *allowed == type; });
    };
    if (isFloating(first) && isAllowed("tensor(float16)"))
        return first;
    if (isAllowed("tensor(int64)") || isAllowed("tensor(float)"))
        return isAllowed("tensor(int64)") ? ElementType::Int64 : ElementType::Float32;
    return ElementType::Bool;
}

std::vector<std::pair<std::string, std::string>> notesOf(const Node& node) {
    std::vector<std::pair<std::string, std::string>> notes;
    if (node.source && !node.source->doc_string().empty())
        notes.emplace_back("description", node.source->doc_string());
    if (const onnx::NodeProto* proto = node.inherited ? node.inherited.get() : node.source)
        for (const auto& entry : proto->metadata_props())
            notes.emplace_back(entry.key(), entry.value());
    return notes;
}

std::string metadataOf(const Node& node, std::string_view key) {
    if (const onnx::NodeProto* proto = node.inherited ? node.inherited.get() : node.source)
        for (const auto& entry : proto->metadata_props())
            if (entry.key() == key)
                return entry.value();
    return "";
}

} // namespace fuselens
