#include "core/model/proto/uninterpreted.h"

#include "core/base/text.h"
#include "core/model/graph/source.h"
#include "core/model/proto/protos.h"

#include <algorithm>

namespace fuselens {
namespace {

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
