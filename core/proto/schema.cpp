#include "core/proto/schema.h"

#include "core/proto/protos.h"

#include <onnx/defs/schema.h>

namespace fuselens {
namespace {

const onnx::OpSchema* schemaFor(const Node& node) {
    return onnx::OpSchemaRegistry::Schema(node.op, node.domain.empty() ? node.opset : INT32_MAX, node.domain);
}

std::string parameterName(const std::vector<onnx::OpSchema::FormalParameter>& parameters, std::size_t index) {
    const bool isNamed = index < parameters.size() && parameters[index].GetOption() != onnx::OpSchema::Variadic;
    return isNamed ? parameters[index].GetName() : std::to_string(index);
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

std::vector<std::pair<std::string, std::string>> notesOf(const Node& node) {
    std::vector<std::pair<std::string, std::string>> notes;
    if (!node.source)
        return notes;
    if (!node.source->doc_string().empty())
        notes.emplace_back("description", node.source->doc_string());
    for (const auto& entry : node.source->metadata_props())
        notes.emplace_back(entry.key(), entry.value());
    return notes;
}

std::string metadataOf(const Node& node, std::string_view key) {
    if (node.source)
        for (const auto& entry : node.source->metadata_props())
            if (entry.key() == key)
                return entry.value();
    return "";
}

} // namespace fuselens
