#include "core/verify/runnable.h"

#include "core/io/binary_format.h"
#include "core/io/to_proto.h"

#include <onnx/defs/parser.h>

namespace fuselens {
namespace {

constexpr const char* definitionDomain = "fuselens.definitions";

/// What the CUDA-only operators of com.microsoft compute, in ONNX text that is valid at any opset that can hold them.
const std::map<std::string, std::string>& definitions() {
    static const std::map<std::string, std::string> texts{
        {"BiasAdd", R"((x, bias, skip) => (y) {
            biased = Add(x, bias)
            y = Add(biased, skip) })"},
        {"QOrderedGelu", R"(<order_X, order_Y> (x, scale_x, scale_y) => (y) {
            zero = Constant <value = int8 {0}> ()
            real = DequantizeLinear(x, scale_x, zero)
            active = com.microsoft.Gelu(real)
            y = QuantizeLinear(active, scale_y, zero) })"},
        {"BiasSplitGelu", R"((x, bias) => (y) {
            biased = Add(x, bias)
            zero = Constant <value = int64[1] {0}> ()
            two = Constant <value = int64[1] {2}> ()
            width = Shape(bias)
            half = Div(width, two)
            left = Slice(biased, zero, half, two)
            right = Slice(biased, half, width, two)
            gate = com.microsoft.Gelu(right)
            y = Mul(left, gate) })"},
    };
    return texts;
}

std::vector<std::string> prepare(onnx::ModelProto& proto) {
    std::set<std::string> used;
    forEach<onnx::NodeProto>(proto, [&](onnx::NodeProto& node) {
        node.clear_name(); // ONNX Runtime refuses repeated ones
        node.clear_doc_string();
        node.clear_metadata_props();
        if (node.domain() == microsoftDomain && definitions().contains(node.op_type())) {
            node.set_domain(definitionDomain);
            used.insert(node.op_type());
        }
    });
    if (used.empty())
        return {};
    onnx::OperatorSetIdProto& import = *proto.add_opset_import();
    import.set_domain(definitionDomain);
    import.set_version(1);
    for (onnx::FunctionProto& function : *proto.mutable_functions())
        *function.add_opset_import() = import;
    for (const std::string& op : used) {
        onnx::FunctionProto& function = *proto.add_functions();
        const auto status = onnx::OnnxParser::Parse(function, (op + definitions().at(op)).c_str());
        if (!status.IsOK())
            throw std::logic_error(status.ErrorMessage());
        function.set_domain(definitionDomain);
        *function.mutable_opset_import() = proto.opset_import();
    }
    return {used.begin(), used.end()};
}

} // namespace

Runnable Runnable::inMemory(const Model& model) {
    onnx::ModelProto proto = modelProto(model);
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) { loadFromDisk(tensor, model.source()); });
    auto byDefinition = prepare(proto);
    return {proto.SerializeAsString(), std::move(byDefinition)};
}

Runnable Runnable::inFile(const Model& model, const std::filesystem::path& path, const std::vector<std::string>& probes,
                          const Progress& progress) {
    onnx::ModelProto proto = modelProto(model);
    for (const std::string& probe : probes)
        proto.mutable_graph()->add_output()->set_name(probe);
    auto byDefinition = prepare(proto);
    writeBinary(std::move(proto), model.source(), path, progress);
    return {"@" + path.string(), std::move(byDefinition)};
}

} // namespace fuselens
