#include "tests/support/protos.h"

#include "core/files/write.h"

#include <google/protobuf/util/message_differencer.h>
#include <onnx/defs/parser.h>

namespace fuselens::tests {

onnx::ModelProto protoOf(const Path& path) {
    onnx::ModelProto proto;
    const bool isRead = isTextFormat(path) ? onnx::OnnxParser::Parse(proto, bytesOf(path)).IsOK()
                                           : proto.ParseFromString(bytesOf(path));
    return isRead ? proto : throw std::logic_error("cannot parse " + path.string());
}

QString lossInExport(const Path& path) {
    const Model model = readModel(path);
    std::string report;
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&report);
    differencer.Compare(protoOf(path), protoOf(exportModel(model, model, scratchFile("out.onnx")).path));
    return qt(report);
}

onnx::ModelProto withLargeWeight() {
    onnx::ModelProto proto = protoOf(
        writeFile(scratchFile("m.onnxtxt"), modelText("g (float[n, 1000] x) => (float[n, 1000] y) { y = Mul(x, w) }")));
    onnx::TensorProto& weight = *proto.mutable_graph()->add_initializer();
    weight.set_name("w");
    weight.set_data_type(onnx::TensorProto::FLOAT);
    weight.add_dims(1000);
    weight.set_raw_data(
        Tensor::of(ElementType::Float32, {1000}, {std::from_range, std::views::iota(0, 1000)})->bytes());
    return proto;
}

Path withExternalWeight(const std::string& location) {
    const Path path = scratchFile("model.onnx");
    onnx::ModelProto proto = withLargeWeight();
    onnx::TensorProto& weight = *proto.mutable_graph()->mutable_initializer(0);
    std::filesystem::create_directories((path.parent_path() / location).parent_path());
    writeFile(path.parent_path() / location, weight.raw_data());
    weight.clear_raw_data();
    weight.set_data_location(onnx::TensorProto::EXTERNAL);
    weight.add_external_data()->set_key("location");
    weight.mutable_external_data(0)->set_value(location);
    return writeFile(path, proto.SerializeAsString());
}

double lastWeightOf(const Model& model) {
    return model[valueNamed(model, "w")].stored->numbers().back();
}

} // namespace fuselens::tests
