// Converts between ONNX's protobuf messages and the core's types. Include it only in .cpp files: it is slow to compile.
#pragma once

#include "core/model/graph/node.h"
#include "core/model/graph/source.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <functional>

namespace onnx {
class OpSchema;
} // namespace onnx

namespace fuselens {

bool isStandardDomain(const std::string& domain);

/// The standard operator as of `opset`, or null.
const onnx::OpSchema* schemaOf(const std::string& op, int opset);

Facts factsOf(const onnx::TypeProto& type, const std::function<Dim(const std::string&)>& dimNamed);
/// `nameOf` names the sizes that are not numbers; an empty name leaves one unknown.
onnx::TypeProto typeProto(const Facts& facts, const std::function<std::string(const Dim&)>& nameOf);

/// Throws Error if the data does not fit the shape.
TensorPtr tensorOf(const onnx::TensorProto& proto, const Storages& storages);
/// The message holds the data itself, even if the tensor is on disk.
onnx::TensorProto tensorProto(const Tensor& tensor);

/// Graph attributes come back without their graphs.
Attribute attributeOf(const onnx::AttributeProto& proto, const Storages& storages);
onnx::AttributeProto attributeProto(const Attribute& attribute);

/// The node's operator, name and attributes. Its inputs and outputs are for the caller to set.
onnx::NodeProto nodeProto(const Node& node);

/// The size of a tensor as `raw_data`; nothing for strings and unknown types. Throws Error on an impossible shape.
std::optional<std::uint64_t> rawSize(const onnx::TensorProto& proto);

/// In memory, a tensor whose data is on disk is an external one whose location is this mark and an index into
/// the model's storages. libonnx's checker accepts such a location without looking for it.
inline constexpr std::string_view diskMark = "#fuselens/";
void setExternal(onnx::TensorProto& proto, const std::string& location, std::uint64_t offset, std::uint64_t length);
void setOnDisk(onnx::TensorProto& proto, std::size_t file, std::uint64_t offset, std::uint64_t length);
std::optional<FileSpan> spanOnDisk(const onnx::TensorProto& proto, const Storages& storages);
/// Moves data from disk into `raw_data`.
void loadFromDisk(onnx::TensorProto& proto, const Storages& storages);
/// An entry of `external_data`, or "".
std::string externalEntry(const onnx::TensorProto& proto, std::string_view key);

template <typename T, typename Predicate>
void eraseIf(google::protobuf::RepeatedPtrField<T>& list, Predicate unwanted) {
    list.erase(std::remove_if(list.begin(), list.end(), unwanted), list.end());
}

/// Visits every message of type T in `root`, at any depth.
void forEachMessage(google::protobuf::Message& root, const google::protobuf::Descriptor* type,
                    const std::function<void(google::protobuf::Message&)>& visit);

/// Visits every node and tensor without protobuf's reflection, which is slow. Either visitor may be empty.
void forEachPart(onnx::ModelProto& model, const std::function<void(onnx::NodeProto&)>& visitNode,
                 const std::function<void(onnx::TensorProto&)>& visitTensor);

template <typename T>
void forEach(auto& root, const std::function<void(T&)>& visit) {
    if constexpr (std::same_as<T, onnx::NodeProto>)
        forEachPart(root, visit, {});
    else if constexpr (std::same_as<T, onnx::TensorProto>)
        forEachPart(root, {}, visit);
    else
        forEachMessage(root, T::descriptor(), [&](google::protobuf::Message& found) { visit(static_cast<T&>(found)); });
}

} // namespace fuselens
