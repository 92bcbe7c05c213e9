#include "core/model/proto/protos.h"

#include "core/base/error.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <ranges>

namespace fuselens {
namespace {

/// The low `width` bytes of each element.
template <typename Field>
std::string packed(const Field& field, std::size_t width) {
    std::string bytes;
    bytes.reserve(field.size() * width);
    for (const auto& element : field)
        bytes.append(reinterpret_cast<const char*>(&element), std::min(width, sizeof element));
    return bytes;
}

/// Packs a 6-bit type. Unlike the other sub-byte types, those have one entry of `int32_data` per element.
std::string packedSixBits(const onnx::TensorProto& proto) {
    std::string bytes;
    unsigned waiting = 0;
    int count = 0;
    for (const unsigned code : proto.int32_data()) {
        waiting |= (code & 0x3FU) << count;
        for (count += 6; count >= 8; count -= 8, waiting >>= 8)
            bytes += static_cast<char>(waiting);
    }
    return count > 0 ? bytes + static_cast<char>(waiting) : bytes;
}

std::string rawData(const onnx::TensorProto& proto) {
    if (!proto.raw_data().empty())
        return proto.raw_data();
    if (proto.data_type() == onnx::TensorProto::STRING)
        return joined(proto.string_data(), {"\0", 1});
    const int bits = bitsOf(static_cast<ElementType>(proto.data_type()));
    if (bits == 6)
        return packedSixBits(proto);
    const std::size_t width = std::max(1, bits / 8);
    return packed(proto.float_data(), 4) + packed(proto.double_data(), 8) + packed(proto.int64_data(), 8) +
           packed(proto.int32_data(), width) + packed(proto.uint64_data(), width);
}

struct Walker {
    const std::function<void(onnx::NodeProto&)>& visitNode;
    const std::function<void(onnx::TensorProto&)>& visitTensor;

    void walkAll(auto&... lists) const {
        (std::ranges::for_each(lists, [this](auto& message) { this->walk(message); }), ...);
    }

    void walk(onnx::TensorProto& tensor) const {
        if (visitTensor)
            visitTensor(tensor);
    }

    void walk(onnx::SparseTensorProto& sparse) const {
        if (sparse.has_values())
            walk(*sparse.mutable_values());
        if (sparse.has_indices())
            walk(*sparse.mutable_indices());
    }

    void walk(onnx::AttributeProto& attribute) const {
        if (attribute.has_t())
            walk(*attribute.mutable_t());
        if (attribute.has_g())
            walk(*attribute.mutable_g());
        if (attribute.has_sparse_tensor())
            walk(*attribute.mutable_sparse_tensor());
        walkAll(*attribute.mutable_tensors(), *attribute.mutable_graphs(), *attribute.mutable_sparse_tensors());
    }

    void walk(onnx::NodeProto& node) const {
        if (visitNode)
            visitNode(node);
        walkAll(*node.mutable_attribute());
    }

    void walk(onnx::GraphProto& graph) const {
        walkAll(*graph.mutable_node(), *graph.mutable_initializer(), *graph.mutable_sparse_initializer());
    }

    void walk(onnx::FunctionProto& function) const {
        walkAll(*function.mutable_node(), *function.mutable_attribute_proto());
    }

    void walk(onnx::TrainingInfoProto& training) const {
        if (training.has_initialization())
            walk(*training.mutable_initialization());
        if (training.has_algorithm())
            walk(*training.mutable_algorithm());
    }
};

struct AttributeWriter {
    const std::string& name;

    onnx::AttributeProto operator()(const auto& value) const {
        if constexpr (requires { onnx::MakeAttribute(name, value); })
            return onnx::MakeAttribute(name, value);
        else
            throw std::logic_error("fusions cannot emit this kind of attribute");
    }
    onnx::AttributeProto operator()(const TensorPtr& tensor) const { return (*this)(tensorProto(*tensor)); }
    /// Only a Constant gets a reference, and the name of its attribute tells the type, as in "value_floats".
    onnx::AttributeProto operator()(const Attribute::Reference& reference) const {
        using Proto = onnx::AttributeProto;
        constexpr std::array types{Proto::INT, Proto::INTS, Proto::FLOAT, Proto::FLOATS};
        Proto proto;
        proto.set_name(name);
        proto.set_ref_attr_name(reference.name);
        proto.set_type(types.at((name.contains("float") ? 2 : 0) + (name.ends_with('s') ? 1 : 0)));
        return proto;
    }
};

} // namespace

bool isStandardDomain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

const onnx::OpSchema* schemaOf(const std::string& op, int opset) {
    return onnx::OpSchemaRegistry::Schema(op, opset);
}

Facts factsOf(const onnx::TypeProto& type, const std::function<Dim(const std::string&)>& dimNamed) {
    if (!type.has_tensor_type()) {
        if (type.value_case() == onnx::TypeProto::VALUE_NOT_SET)
            return {};
        // The tensors in a sequence may each have their own shape.
        auto container = std::make_shared<onnx::TypeProto>(type);
        forEach<onnx::TypeProto_Tensor>(*container, [](auto& tensor) { tensor.clear_shape(); });
        return {.container = container};
    }
    Facts facts{.type = static_cast<ElementType>(type.tensor_type().elem_type())};
    if (type.tensor_type().has_shape() && type.tensor_type().shape().dim_size() <= Facts::rankLimit) {
        facts.shape.emplace();
        for (const auto& dim : type.tensor_type().shape().dim())
            facts.shape->push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value()
                                                                               : dimNamed(dim.dim_param()));
    }
    return facts;
}

onnx::TypeProto typeProto(const Facts& facts, const std::function<std::string(const Dim&)>& nameOf) {
    if (facts.container)
        return *facts.container;
    onnx::TypeProto type;
    type.mutable_tensor_type()->set_elem_type(static_cast<int>(facts.type));
    if (!facts.shape)
        return type;
    auto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const Dim& dim : *facts.shape) {
        auto& added = *shape.add_dim();
        if (dim.value())
            added.set_dim_value(*dim.value());
        else if (const std::string name = nameOf(dim); !name.empty())
            added.set_dim_param(name);
    }
    return type;
}

std::optional<std::uint64_t> rawSize(const onnx::TensorProto& proto) {
    const auto count = elementCount(Integers(proto.dims().begin(), proto.dims().end()));
    if (!count || *count > INT64_MAX / 128 || proto.dims_size() > Facts::rankLimit)
        throw Error("the tensor \"{}\" has an impossible shape", printable(proto.name()));
    const int bits = bitsOf(static_cast<ElementType>(proto.data_type()));
    return bits == 0 ? std::nullopt : std::optional((*count * bits + 7) / 8);
}

TensorPtr tensorOf(const onnx::TensorProto& proto, const Storages& storages) {
    auto tensor = std::make_shared<Tensor>(static_cast<ElementType>(proto.data_type()),
                                           Integers(proto.dims().begin(), proto.dims().end()));
    const auto span = spanOnDisk(proto, storages);
    if (span)
        tensor->data = *span;
    else
        tensor->data = rawData(proto);
    const std::uint64_t size = span ? span->length : std::get<std::string>(tensor->data).size();
    if (const auto needed = rawSize(proto); needed && size != *needed)
        throw Error("the tensor \"{}\" holds {}, but its shape needs {}", printable(proto.name()),
                    counted(size, "byte"), *needed);
    return tensor;
}

onnx::TensorProto tensorProto(const Tensor& tensor) {
    onnx::TensorProto proto;
    proto.set_data_type(static_cast<int>(tensor.type));
    proto.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
    proto.set_raw_data(tensor.bytes());
    return proto;
}

Attribute attributeOf(const onnx::AttributeProto& proto, const Storages& storages) {
    const std::string& name = proto.name();
    if (!proto.ref_attr_name().empty())
        return {name, Attribute::Reference{proto.ref_attr_name()}};
    switch (proto.type()) {
    case onnx::AttributeProto::INT:
        return {name, proto.i()};
    case onnx::AttributeProto::FLOAT:
        return {name, proto.f()};
    case onnx::AttributeProto::STRING:
        return {name, proto.s()};
    case onnx::AttributeProto::INTS:
        return {name, std::ranges::to<std::vector>(proto.ints())};
    case onnx::AttributeProto::FLOATS:
        return {name, std::ranges::to<std::vector>(proto.floats())};
    case onnx::AttributeProto::STRINGS:
        return {name, std::ranges::to<std::vector>(proto.strings())};
    case onnx::AttributeProto::TENSOR:
        return {name, tensorOf(proto.t(), storages)};
    case onnx::AttributeProto::GRAPH:
    case onnx::AttributeProto::GRAPHS:
        return {name, std::vector<GraphId>()};
    case onnx::AttributeProto::UNDEFINED:
        throw Error("the attribute \"{}\" has no type", printable(name));
    default:
        return {name, Attribute::Opaque()};
    }
}

onnx::AttributeProto attributeProto(const Attribute& attribute) {
    return std::visit(AttributeWriter{attribute.name}, attribute.value);
}

onnx::NodeProto nodeProto(const Node& node) {
    onnx::NodeProto proto;
    if (node.source) {
        proto = *node.source;
        proto.clear_input();
        proto.clear_output();
        return proto;
    }
    proto.set_op_type(node.op);
    proto.set_name(node.name);
    if (!node.domain.empty())
        proto.set_domain(node.domain);
    if (!node.overload.empty())
        proto.set_overload(node.overload);
    for (const Attribute& attribute : node.attributes)
        *proto.add_attribute() = attributeProto(attribute);
    return proto;
}

void setExternal(onnx::TensorProto& proto, const std::string& location, std::uint64_t offset, std::uint64_t length) {
    proto.clear_raw_data();
    proto.clear_float_data();
    proto.clear_double_data();
    proto.clear_int32_data();
    proto.clear_int64_data();
    proto.clear_uint64_data();
    proto.clear_external_data();
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] :
         {std::pair{"location", location}, {"offset", std::to_string(offset)}, {"length", std::to_string(length)}}) {
        auto& entry = *proto.add_external_data();
        entry.set_key(key);
        entry.set_value(value);
    }
}

void setOnDisk(onnx::TensorProto& proto, std::size_t file, std::uint64_t offset, std::uint64_t length) {
    setExternal(proto, formatted("{}{}", diskMark, file), offset, length);
}

std::string externalEntry(const onnx::TensorProto& proto, std::string_view key) {
    const auto found = std::ranges::find(proto.external_data(), key, &onnx::StringStringEntryProto::key);
    return found == proto.external_data().end() ? "" : found->value();
}

std::optional<FileSpan> spanOnDisk(const onnx::TensorProto& proto, const Storages& storages) {
    const std::string location = externalEntry(proto, "location");
    if (proto.data_location() != onnx::TensorProto::EXTERNAL || !location.starts_with(diskMark))
        return {};
    return FileSpan{storages.at(std::stoull(location.substr(diskMark.size()))),
                    std::stoull(externalEntry(proto, "offset")), std::stoull(externalEntry(proto, "length"))};
}

void loadFromDisk(onnx::TensorProto& proto, const Storages& storages) {
    if (const auto span = spanOnDisk(proto, storages)) {
        proto.set_raw_data(span->read());
        proto.clear_external_data();
        proto.clear_data_location();
    }
}

void forEachPart(onnx::ModelProto& model, const std::function<void(onnx::NodeProto&)>& visitNode,
                 const std::function<void(onnx::TensorProto&)>& visitTensor) {
    const Walker walker{visitNode, visitTensor};
    walker.walkAll(*model.mutable_functions());
    if (model.has_graph())
        walker.walk(*model.mutable_graph());
    walker.walkAll(*model.mutable_training_info());
}

void forEachMessage(google::protobuf::Message& root, const google::protobuf::Descriptor* type,
                    const std::function<void(google::protobuf::Message&)>& visit) {
    if (root.GetDescriptor() == type)
        visit(root);
    const auto& reflection = *root.GetReflection();
    for (int index = 0; index < root.GetDescriptor()->field_count(); ++index) {
        const auto* field = root.GetDescriptor()->field(index);
        if (!field->message_type())
            continue;
        if (field->is_repeated())
            for (int i = 0; i < reflection.FieldSize(root, field); ++i)
                forEachMessage(*reflection.MutableRepeatedMessage(&root, field, i), type, visit);
        else if (reflection.HasField(root, field))
            forEachMessage(*reflection.MutableMessage(&root, field), type, visit);
    }
}

} // namespace fuselens
