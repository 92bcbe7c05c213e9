#include "core/files/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <array>
#include <utility>

namespace fuselens {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

enum WireType : std::uint32_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };
constexpr std::uint32_t rawDataTag = onnx::TensorProto::kRawDataFieldNumber << 3 | Delimited;

void require(bool intact) {
    if (!intact)
        throw Error("it is not an ONNX model, or it is damaged, cut off or nested over 30 graphs deep");
}

std::string varint(std::uint64_t number) {
    std::array<std::uint8_t, 10> bytes{};
    return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(number, bytes.data())};
}

std::string readBytes(CodedInputStream& in, int length) {
    std::string bytes;
    require(in.ReadString(&bytes, length));
    return bytes;
}

/// Copies the fields up to the stream's limit. `rewrite` writes each length-delimited field, including its tag.
template <typename Rewrite>
Rope copyFields(CodedInputStream& in, Rewrite rewrite) {
    Rope out;
    while (in.BytesUntilLimit() > 0) {
        const std::uint32_t tag = in.ReadTag();
        const std::uint32_t type = tag & 7;
        std::uint64_t number = 0;
        require(tag >= 8);
        if (type == Fixed64 || type == Fixed32) {
            out.append(varint(tag) + readBytes(in, type == Fixed64 ? 8 : 4));
            continue;
        }
        require((type == Varint || type == Delimited) && in.ReadVarint64(&number));
        if (type == Varint) {
            out.append(varint(tag) + varint(number));
        } else {
            require(std::cmp_less_equal(number, in.BytesUntilLimit()));
            rewrite(out, tag, static_cast<int>(number));
        }
    }
    return out;
}

void copyField(Rope& out, CodedInputStream& in, std::uint32_t tag, int length) {
    out.append(varint(tag) + varint(length));
    out.append(readBytes(in, length));
}

/// Copies a message, passing each tensor in it through `rewriteTensor`. Parts under `smallest` bytes are not entered.
Rope rewriteTensors(CodedInputStream& in, const Descriptor& type, std::uint64_t smallest,
                    const std::function<Rope()>& rewriteTensor, std::size_t& partsLeft) {
    if (&type == onnx::TensorProto::descriptor())
        return rewriteTensor();
    return copyFields(in, [&](Rope& out, std::uint32_t tag, int length) {
        if ((&type == onnx::GraphProto::descriptor() || &type == onnx::FunctionProto::descriptor()) && partsLeft-- == 0)
            throw Error("it has more than {} nodes and values, which is the limit", partLimit);
        const auto* field =
            std::cmp_less(length, smallest) ? nullptr : type.FindFieldByNumber(static_cast<int>(tag >> 3));
        if (!field || !field->message_type()) {
            copyField(out, in, tag, length);
            return;
        }
        const auto [limit, depthLeft] = in.IncrementRecursionDepthAndPushLimit(length);
        if (depthLeft < 0)
            throw Error("its graphs are nested too deeply");
        const Rope inner = rewriteTensors(in, *field->message_type(), smallest, rewriteTensor, partsLeft);
        std::ignore = in.DecrementRecursionDepthAndPopLimit(limit);
        out.append(varint(tag) + varint(inner.size));
        out.append(inner);
    });
}

} // namespace

void Rope::append(std::string_view bytes) {
    if (pieces.empty() || !std::holds_alternative<std::string>(pieces.back()))
        pieces.emplace_back();
    std::get<std::string>(pieces.back()) += bytes;
    size += bytes.size();
}

void Rope::append(const FileSpan& span) {
    pieces.emplace_back(span);
    size += span.length;
}

void Rope::append(const Rope& rope) {
    for (const auto& piece : rope.pieces)
        std::visit([this](const auto& part) { append(part); }, piece);
}

onnx::ModelProto parseWithoutWeights(const InputFile& file) {
    if (file.size() >= INT_MAX)
        throw Error(
            "it is larger than 2 GB, which no ONNX file can be; large models keep their weights in external data");
    google::protobuf::io::FileInputStream stream(file.descriptor());
    CodedInputStream in(&stream);
    std::ignore = in.PushLimit(static_cast<int>(file.size()));
    std::size_t partsLeft = partLimit;
    const Rope slim = rewriteTensors(
        in, *onnx::ModelProto::descriptor(), largeTensorBytes,
        [&] {
            return copyFields(in, [&](Rope& out, std::uint32_t tag, int length) {
                if (tag != rawDataTag || std::cmp_less(length, largeTensorBytes)) {
                    copyField(out, in, tag, length);
                    return;
                }
                onnx::TensorProto mark;
                setOnDisk(mark, 0, in.CurrentPosition(), length);
                require(in.Skip(length));
                out.append(mark.SerializeAsString());
            });
        },
        partsLeft);
    onnx::ModelProto model;
    require(!slim.pieces.empty() && model.ParseFromString(std::get<std::string>(slim.pieces.front())));
    // A file may say "not external" after the data, which overrides the mark's flag.
    forEach<onnx::TensorProto>(model, [](onnx::TensorProto& tensor) {
        if (externalEntry(tensor, "location").starts_with(diskMark))
            tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    });
    return model;
}

Rope serializeWithWeights(const onnx::ModelProto& model, const Storages& storages) {
    const std::string slim = model.SerializeAsString();
    CodedInputStream in(reinterpret_cast<const std::uint8_t*>(slim.data()), static_cast<int>(slim.size()));
    std::ignore = in.PushLimit(static_cast<int>(slim.size()));
    std::size_t partsLeft = SIZE_MAX;
    return rewriteTensors(
        in, *onnx::ModelProto::descriptor(), diskMark.size(),
        [&] {
            const std::string bytes = readBytes(in, in.BytesUntilLimit());
            onnx::TensorProto tensor;
            const auto span =
                bytes.contains(diskMark) && tensor.ParseFromString(bytes) ? spanOnDisk(tensor, storages) : std::nullopt;
            Rope out;
            if (span) {
                tensor.clear_external_data();
                tensor.clear_data_location();
                out.append(tensor.SerializeAsString() + varint(rawDataTag) + varint(span->length));
                out.append(*span);
            } else {
                out.append(bytes);
            }
            return out;
        },
        partsLeft);
}

} // namespace fuselens
