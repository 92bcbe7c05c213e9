#include "core/io/check.h"

#include "core/base/text.h"
#include "core/io/to_proto.h"

#include <onnx/checker.h>

namespace fuselens {

std::string checkerComplaint(const Model& model) {
    onnx::ModelProto proto = modelProto(model);
    const Storages storages = storagesOf(model);
    // Shape inference reads lists of sizes and indexes.
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) {
        if (isShapeType(static_cast<ElementType>(tensor.data_type())) && tensor.dims_size() <= 1 &&
            rawSize(tensor) < 1'000'000)
            loadFromDisk(tensor, storages);
    });
    // ONNX Runtime keeps its RMS norm in the standard domain, where the checker cannot know it.
    const std::string runtime = "fuselens.runtime";
    forEach<onnx::NodeProto>(proto, [&](onnx::NodeProto& node) {
        if (node.op_type() == "SimplifiedLayerNormalization")
            node.set_domain(runtime);
    });
    const auto importRuntime = [&](auto& importer) {
        onnx::OperatorSetIdProto& import = *importer.add_opset_import();
        import.set_domain(runtime);
        import.set_version(1);
    };
    if (proto.ir_version() >= 3)
        importRuntime(proto);
    std::ranges::for_each(*proto.mutable_functions(), importRuntime);
    try {
        onnx::checker::check_model(proto, true);
        return "";
    } catch (const std::exception& complaint) {
        std::string text = complaint.what();
        std::ranges::replace(text, '\n', ' ');
        return printable(text, 400);
    }
}

} // namespace fuselens
