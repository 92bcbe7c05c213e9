#include "core/files/weights.h"

#include "core/files/wire.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

/// No list of sizes, axes or bounds is longer than this many bytes.
constexpr std::uint64_t longestList = 8 * partLimit;

class Collector {
public:
    explicit Collector(onnx::ModelProto& model) {
        forEach<onnx::NodeProto>(model, [this](const onnx::NodeProto& node) {
            if (node.op_type() == "OneHot" && node.input_size() > 0) // up to opset 10, inference checks its indices
                inspected_.insert(node.input(0));
        });
        addGraph(*model.mutable_graph());
        // onnx loads no initializer that lies in a function.
        takesInitializers_ = false;
        for (onnx::FunctionProto& function : *model.mutable_functions())
            addNodes(*function.mutable_node());
    }

    std::vector<onnx::TensorProto*> weights;

private:
    void addGraph(onnx::GraphProto& graph) {
        for (onnx::TensorProto& tensor : *graph.mutable_initializer())
            if (takesInitializers_)
                add(tensor, tensor.name());
        addNodes(*graph.mutable_node());
    }

    void addNodes(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
        for (onnx::NodeProto& node : nodes)
            for (onnx::AttributeProto& attribute : *node.mutable_attribute())
                if (attribute.has_g())
                    addGraph(*attribute.mutable_g());
                else if (attribute.has_t() && node.op_type() == "Constant" && node.output_size() == 1)
                    add(*attribute.mutable_t(), node.output(0));
    }

    void add(onnx::TensorProto& tensor, const std::string& name) {
        const std::uint64_t size = rawSize(tensor).value_or(0);
        const bool isList =
            tensor.dims_size() == 1 && size <= longestList &&
            (tensor.data_type() == onnx::TensorProto::INT64 || tensor.data_type() == onnx::TensorProto::INT32);
        if (size >= largeTensor && !isList && !inspected_.contains(name))
            weights.push_back(&tensor);
    }

    std::unordered_set<std::string> inspected_;
    bool takesInitializers_ = true;
};

} // namespace

std::vector<onnx::TensorProto*> weightsOf(onnx::ModelProto& model) {
    return Collector(model).weights;
}

} // namespace fuselens
