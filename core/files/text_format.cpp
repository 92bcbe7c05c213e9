#include "core/files/text_format.h"

#include "core/model/graph/elements.h"

#include <absl/strings/str_replace.h>
#include <google/protobuf/util/message_differencer.h>
#include <onnx/defs/parser.h>
#include <onnx/defs/printer.h>

#include <algorithm>
#include <map>

namespace fuselens {
namespace {

/// Moves `raw_data` to the typed field that the parser would use. The printer shows raw data of only a few types.
void useTypedField(onnx::TensorProto& proto, const Storages& storages) {
    using enum ElementType;
    const TensorPtr tensor = tensorOf(proto, storages);
    if (!proto.has_raw_data() || bitsOf(tensor->type) == 0)
        return;
    proto.clear_raw_data();
    const auto fill = [&](auto& field, ElementType storedAs) {
        const Tensor stored{storedAs, {}, tensor->data};
        if (isFloating(storedAs))
            std::ranges::copy(stored.numbers(), RepeatedFieldBackInserter(&field));
        else
            std::ranges::copy(stored.integers(), RepeatedFieldBackInserter(&field));
    };
    if (bitsOf(tensor->type) == 6)
        std::ranges::copy(codesOf(*tensor, 0, tensor->count()), RepeatedFieldBackInserter(proto.mutable_int32_data()));
    else if (tensor->type == Float32 || proto.data_type() == onnx::TensorProto::COMPLEX64)
        fill(*proto.mutable_float_data(), Float32);
    else if (tensor->type == Float64 || proto.data_type() == onnx::TensorProto::COMPLEX128)
        fill(*proto.mutable_double_data(), Float64);
    else if (tensor->type == Int64)
        fill(*proto.mutable_int64_data(), Int64);
    else if (tensor->type == UInt32 || tensor->type == UInt64)
        fill(*proto.mutable_uint64_data(), tensor->type);
    else if (isFloating(tensor->type))
        fill(*proto.mutable_int32_data(), UInt16);
    else
        fill(*proto.mutable_int32_data(), isNumeric(tensor->type) ? tensor->type : UInt8);
}

/// Turns "alpha: float = 2" into "alpha: float = 2.0". Older parsers read the first as an integer.
std::string withDecimalPoints(std::string_view text) {
    std::string result;
    for (std::size_t at = 0; (at = text.find(": float")) != std::string_view::npos;) {
        const std::string_view rest = text.substr(at);
        const bool isList = rest.starts_with(": floats = [");
        const std::size_t startOfOne = rest.starts_with(": float = ") ? 10 : 1;
        const std::size_t start = isList ? 12 : startOfOne;
        const std::string_view numbers =
            start == 1 ? "" : rest.substr(start, rest.find_first_of(isList ? "]" : ",>") - start);
        const auto withPoint = [](const std::string& number) {
            return number.empty() || number.find_first_not_of(" -0123456789") != std::string::npos ? number
                                                                                                   : number + ".0";
        };
        result += std::string(text.substr(0, at + start)) +
                  joined(std::views::split(numbers, ',') | std::ranges::to<std::vector<std::string>>(), ",", withPoint);
        text.remove_prefix(at + start + numbers.size());
    }
    return result.append(text);
}

/// The printer omits the data of sub-byte types, although the parser reads it as integers. So such a tensor is printed
/// as int32 with a marker as its first dimension, and the marker is then replaced by the real type.
std::string textOf(onnx::ModelProto model) {
    std::map<std::string, std::string> marks;
    forEach<onnx::TensorProto>(model, [&](onnx::TensorProto& tensor) {
        const auto type = static_cast<ElementType>(tensor.data_type());
        if (tensor.int32_data().empty() || bitsOf(type) >= 8)
            return;
        const std::int64_t mark = INT64_MIN + tensor.data_type();
        const std::string name = onnx::PrimitiveTypeNameMap::ToString(tensor.data_type());
        marks[formatted("int32[{}]", mark)] = name;
        marks[formatted("int32[{},", mark)] = name + "[";
        tensor.set_data_type(onnx::TensorProto::INT32);
        tensor.add_dims(mark);
        std::rotate(tensor.mutable_dims()->begin(), tensor.mutable_dims()->end() - 1, tensor.mutable_dims()->end());
    });
    std::ostringstream out;
    out << model << '\n';
    std::string text = withDecimalPoints(out.view());
    for (const auto& [mark, name] : marks)
        text = absl::StrReplaceAll(text, {{mark, name}});
    return text;
}

/// Rejects text that is too deeply nested or too large. The parser recurses into brackets without any limit.
void enforceParserLimits(std::string_view text) {
    constexpr int depthLimit = 64;
    int depth = 0;
    std::size_t nodes = 0;
    for (std::size_t at = 0; (at = text.find_first_of("\"#({)}", at)) != std::string_view::npos; ++at) {
        if (text[at] == '#') {
            at = std::min(text.find('\n', at), text.size());
        } else if (text[at] == '"') {
            for (++at; at < text.size() && text[at] != '"'; ++at)
                at += text[at] == '\\' ? 1 : 0;
        } else {
            nodes += text[at] == '(' ? 1 : 0;
            depth = std::max(0, depth + (text[at] == '(' || text[at] == '{' ? 1 : -1));
        }
        if (depth > depthLimit)
            throw Error("its brackets are nested more than {} deep, which is the limit", depthLimit);
        if (nodes > partLimit)
            throw Error("it has more than {} nodes and values, which is the limit", partLimit);
    }
}

bool equivalent(const onnx::ModelProto& a, const onnx::ModelProto& b) {
    google::protobuf::util::DefaultFieldComparator comparator;
    comparator.set_treat_nan_as_equal(true);
    google::protobuf::util::MessageDifferencer differencer;
    differencer.set_message_field_comparison(google::protobuf::util::MessageDifferencer::EQUIVALENT);
    differencer.set_field_comparator(&comparator);
    return differencer.Compare(a, b);
}

template <typename... Messages>
void clearMetadata(onnx::ModelProto& model) {
    const auto clear = [](auto& message) {
        message.clear_doc_string();
        message.clear_metadata_props();
    };
    (forEach<Messages>(model, clear), ...);
}

void clearMetadata(onnx::ModelProto& model) {
    clearMetadata<onnx::ModelProto, onnx::GraphProto, onnx::NodeProto, onnx::FunctionProto, onnx::TensorProto,
                  onnx::ValueInfoProto>(model);
    forEach<onnx::AttributeProto>(model, [](onnx::AttributeProto& attribute) {
        attribute.clear_doc_string();
        if (attribute.has_t())
            attribute.mutable_t()->clear_name();
    });
    forEach<onnx::TypeProto>(model, [](auto& type) { type.clear_denotation(); });
    forEach<onnx::TensorShapeProto_Dimension>(model, [](auto& dim) { dim.clear_denotation(); });
}

} // namespace

onnx::ModelProto parseText(std::string_view text) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    const std::string terminated(text.substr(text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0));
    if (terminated.contains('\0'))
        throw Error("it is not UTF-8 text");
    enforceParserLimits(terminated);
    onnx::ModelProto model;
    std::string problem;
    try {
        onnx::OnnxParser parser(terminated);
        const auto status = parser.Parse(model);
        // "alpha: float = 2", as onnx prints it, is parsed into a float and an integer, which the checker refuses.
        const auto keepFloats = [](auto& attributes) {
            for (onnx::AttributeProto& attribute : attributes)
                if (attribute.type() == onnx::AttributeProto::FLOAT)
                    attribute.clear_i();
        };
        forEach<onnx::NodeProto>(model, [&](onnx::NodeProto& node) { keepFloats(*node.mutable_attribute()); });
        for (onnx::FunctionProto& function : *model.mutable_functions())
            keepFloats(*function.mutable_attribute_proto());
        if (status.IsOK())
            return model;
        problem = status.ErrorMessage();
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& failure) {
        problem = formatted("a number is malformed or out of range ({})", failure.what());
    }
    // The parser says "[ParseError at position (line: 3 column: 9)]", then the context, then the cause.
    const auto line = problem.find("line: ");
    if (line != std::string::npos)
        problem =
            formatted("line {}: {}", std::stoi(problem.substr(line + 6)), problem.substr(problem.rfind('\n') + 1));
    throw Error("it is not valid ONNX text: {}", printable(problem));
}

PrintedModel printText(onnx::ModelProto model, const Storages& storages) {
    forEach<onnx::TensorProto>(model, [&](onnx::TensorProto& tensor) { useTypedField(tensor, storages); });
    PrintedModel printed{textOf(model)};

    const auto inexpressible = [] { return Error("ONNX text cannot express all of this model; export it as .onnx"); };
    onnx::ModelProto readBack;
    try {
        readBack = parseText(printed.text);
    } catch (const Error&) {
        throw inexpressible();
    }
    printed.losesMetadata = !equivalent(model, readBack);
    clearMetadata(model);
    clearMetadata(readBack);
    if (!equivalent(model, readBack))
        throw inexpressible();
    return printed;
}

} // namespace fuselens
