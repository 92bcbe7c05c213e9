// Runs libonnx's shape inference on a single node, for operators that have no shape rule of ours.
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/protos.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace fuselens::shapes {
namespace {

/// Presents one node to libonnx. A symbolic size is passed as a dim_param that holds its index in `symbols_`.
class Context : public onnx::InferenceContext {
public:
    Context(const Call& call, const onnx::NodeProto& proto)
        : call_(call), proto_(proto), inputs_(call.inputs.size()), data_(call.inputs.size()),
          outputs_(call.outputs.size()) {
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            const Facts& facts = call.in(i);
            inputs_[i] = typeProto(facts, [this](const Dim& dim) {
                auto known = std::ranges::find(symbols_, dim);
                if (known == symbols_.end())
                    known = symbols_.insert(known, dim);
                return std::to_string(known - symbols_.begin());
            });
            if (facts.constant && facts.constant->count() <= Facts::elementLimit && facts.constant->isReadable())
                data_[i] = tensorProto(*facts.constant);
            else if (const auto integers = facts.integers(); integers && facts.type == ElementType::Int64)
                data_[i] = tensorProto(*Tensor::of(*integers)->reshaped(*facts.sizes()));
        }
    }

    Facts result(std::size_t output) const {
        return factsOf(outputs_[output], [this](const std::string& name) {
            std::size_t index = symbols_.size();
            std::from_chars(name.data(), name.data() + name.size(), index);
            return index < symbols_.size() ? symbols_[index] : Dim::unknownSize();
        });
    }

    const onnx::AttributeProto* getAttribute(const std::string& name) const override {
        const auto& attributes = proto_.attribute();
        const auto found = std::ranges::find(attributes, name, &onnx::AttributeProto::name);
        return found == attributes.end() ? nullptr : &*found;
    }
    std::size_t getNumInputs() const override { return inputs_.size(); }
    std::size_t getNumOutputs() const override { return outputs_.size(); }
    const onnx::TypeProto* getInputType(std::size_t i) const override { return call_.has(i) ? &inputs_[i] : nullptr; }
    const onnx::TensorProto* getInputData(std::size_t i) const override { return data_.at(i) ? &*data_[i] : nullptr; }
    onnx::TypeProto* getOutputType(std::size_t i) override { return &outputs_.at(i); }
    onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override { return nullptr; }
    const onnx::SparseTensorProto* getInputSparseData(std::size_t /*i*/) const override { return nullptr; }
    const onnx::TensorShapeProto* getSymbolicInput(std::size_t /*i*/) const override { return nullptr; }

private:
    const Call& call_;
    const onnx::NodeProto& proto_;
    std::vector<Dim> symbols_;
    std::vector<onnx::TypeProto> inputs_;
    std::vector<std::optional<onnx::TensorProto>> data_;
    std::vector<onnx::TypeProto> outputs_;
};

onnx::NodeProto protoOfAdded(const Call& call) {
    onnx::NodeProto proto = nodeProto(call.node);
    for (const Facts* input : call.inputs)
        proto.add_input(input ? "in" : "");
    while (proto.output_size() < std::ssize(call.outputs))
        proto.add_output("out");
    return proto;
}

} // namespace

void inferWithLibonnx(Call& call) {
    const Node& node = call.node;
    const onnx::OpSchema* schema = node.domain.empty() ? schemaOf(node.op, node.opset) : nullptr;
    const auto isUntyped = [](const Facts* f) { return f && f->type == ElementType::Unknown && !f->container; };
    if (!schema || !schema->has_type_and_shape_inference_function() || std::ranges::any_of(call.inputs, isUntyped))
        return;
    if (node.op == "SplitToSequence" && call.in(1).number() == 0) // libonnx would divide by it
        return;
    const onnx::NodeProto made = node.source ? onnx::NodeProto() : protoOfAdded(call);
    const onnx::NodeProto& proto = node.source ? *node.source : made;
    Context context(call, proto);
    try {
        schema->Verify(proto);
        schema->GetTypeAndShapeInferenceFunction()(context);
    } catch (const std::exception&) {
        return; // an invalid node; the checker reports it
    }
    for (auto [i, output] : std::views::enumerate(call.outputs))
        output = context.result(i);
    if (node.op == "NonZero" && call.in(0).rank() == 0) // ONNX Runtime gives one row, and the specification none
        call.out().shape = unknownShape(2);
}

} // namespace fuselens::shapes
