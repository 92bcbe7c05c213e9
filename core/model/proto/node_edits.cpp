#include "core/model/proto/node_edits.h"

#include "core/base/error.h"
#include "core/model/proto/protos.h"

#include <algorithm>

namespace fuselens {
namespace {

/// Null for a node that has no source.
onnx::NodeProto* ownSourceOf(Node& node) {
    const auto own = node.source ? std::make_shared<onnx::NodeProto>(*node.source) : nullptr;
    node.editedSource = own;
    node.source = own.get();
    return own.get();
}

std::optional<Attribute::Value> passedValue(const Node& call, const std::string& name, const Model& model) {
    if (const auto given = std::ranges::find(call.attributes, name, &Attribute::name); given != call.attributes.end())
        return given->value;
    for (const onnx::FunctionProto& function : model.source().shell->functions())
        if (function.name() == call.op && function.domain() == call.domain && function.overload() == call.overload)
            for (const onnx::AttributeProto& usual : function.attribute_proto())
                if (usual.name() == name)
                    return attributeOf(usual, model.source().files).value;
    return {};
}

} // namespace

Node withName(Node node, const std::string& name) {
    node.name = name;
    if (onnx::NodeProto* proto = ownSourceOf(node))
        proto->set_name(name);
    return node;
}

Node withAttribute(Node node, const std::string& name, const std::optional<Attribute::Value>& value) {
    std::erase_if(node.attributes, [&](const Attribute& old) { return old.name == name; });
    if (value)
        node.attributes.emplace_back(name, *value);
    if (onnx::NodeProto* proto = ownSourceOf(node)) {
        eraseIf(*proto->mutable_attribute(), [&](const auto& old) { return old.name() == name; });
        if (value)
            *proto->add_attribute() = attributeProto({name, *value});
    }
    return node;
}

Node asCalledBy(Node node, const Node& call, const Model& model) {
    ownSourceOf(node);
    for (const Attribute& attribute : std::vector(node.attributes))
        if (const auto* reference = std::get_if<Attribute::Reference>(&attribute.value)) {
            const auto value = passedValue(call, reference->name, model);
            if (value && (std::holds_alternative<Attribute::Opaque>(*value) ||
                          std::holds_alternative<Attribute::Reference>(*value) ||
                          std::holds_alternative<std::vector<GraphId>>(*value)))
                throw Error("its attribute {} is a graph or a type, or comes from a caller", quote(reference->name));
            node = withAttribute(std::move(node), attribute.name, value);
        }
    return node;
}

} // namespace fuselens
