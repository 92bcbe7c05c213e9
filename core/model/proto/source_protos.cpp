#include "core/model/proto/source_protos.h"

#include "core/base/error.h"
#include "core/model/proto/protos.h"

#include <algorithm>

namespace fuselens {
namespace {

/// Gives the node its own copy of its message, and returns that for editing. Null for an added node.
onnx::NodeProto* unshareSource(Node& node) {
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
            for (const onnx::AttributeProto& fallback : function.attribute_proto())
                if (fallback.name() == name)
                    return attributeOf(fallback, model.source().files).value;
    return {};
}

const onnx::AttributeProto* attributeNamed(const Node& node, const std::string& name) {
    if (!node.source)
        return nullptr;
    const auto found = std::ranges::find(node.source->attribute(), name, &onnx::AttributeProto::name);
    return found == node.source->attribute().end() ? nullptr : &*found;
}

std::string contentsOf(const Model& model, const onnx::SparseTensorProto& sparse) {
    const Storages& files = model.source().files;
    return formatted("{}{}", Integers(std::from_range, sparse.dims()), sparse.values().data_type()) +
           tensorOf(sparse.values(), files)->bytes() + tensorOf(sparse.indices(), files)->bytes();
}

} // namespace

Node withName(Node node, const std::string& name) {
    node.name = name;
    if (onnx::NodeProto* proto = unshareSource(node))
        proto->set_name(name);
    return node;
}

std::string modulePrefixOf(const std::string& name) {
    return name.substr(0, name.rfind('/') + 1);
}

void inheritMetadata(Node& node, const Node& old) {
    const auto hasOwn = [](const Node& one) { return one.source && one.source->metadata_props_size() > 0; };
    if (!hasOwn(node) && !node.inherited)
        node.inherited =
            hasOwn(old) ? std::shared_ptr<const onnx::NodeProto>(old.editedSource, old.source) : old.inherited;
}

Node withAttribute(Node node, const std::string& name, const std::optional<Attribute::Value>& value) {
    std::erase_if(node.attributes, [&](const Attribute& old) { return old.name == name; });
    if (value)
        node.attributes.emplace_back(name, *value);
    if (onnx::NodeProto* proto = unshareSource(node)) {
        eraseIf(*proto->mutable_attribute(), [&](const auto& old) { return old.name() == name; });
        if (value)
            *proto->add_attribute() = attributeProto({name, *value});
    }
    return node;
}

Node asCalledBy(Node node, const Node& call, const Model& model) {
    unshareSource(node);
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

std::vector<Attribute> defaultsOf(const Model& model, GraphId function) {
    const Graph& graph = model[function];
    std::vector<Attribute> defaults;
    for (const onnx::FunctionProto& proto : model.source().shell->functions())
        if (proto.name() == graph.name && proto.domain() == graph.domain && proto.overload() == graph.overload)
            for (const onnx::AttributeProto& attribute : proto.attribute_proto())
                defaults.push_back(attributeOf(attribute, model.source().files));
    return defaults;
}

std::string contentsOf(const Model& model, const Node& node, const std::string& attribute) {
    const onnx::AttributeProto* proto = attributeNamed(node, attribute);
    if (!proto)
        return "";
    return proto->has_sparse_tensor() ? contentsOf(model, proto->sparse_tensor()) : proto->SerializeAsString();
}

std::string sparseContentsOf(const Model& model, ValueId id) {
    if (model[id].kind != Value::Kind::Initializer || model[id].stored)
        return "";
    const Graph& graph = model[model[id].graph];
    const onnx::AttributeProto* body = graph.owner ? attributeNamed(model[graph.owner], graph.name) : nullptr;
    for (const auto& sparse : (body ? body->g() : model.source().shell->graph()).sparse_initializer())
        if (sparse.values().name() == model[id].name)
            return contentsOf(model, sparse);
    return "";
}

} // namespace fuselens
