#include "tests/support/mutation.h"

#include "core/io/to_proto.h"

#include <algorithm>

namespace fuselens::tests {
namespace {

template <typename Range>
auto& anyOf(Range& items, std::mt19937& random) {
    return items[random() % items.size()];
}

void addReaders(const Model& model, onnx::GraphProto& graph, std::mt19937& random) {
    std::vector<ValueId> inner;
    for (const ValueId id : model.values())
        if (const Value& value = model[id];
            value.producer && value.graph == Model::mainGraph && value.outputCount == 0 && value.facts.shape)
            inner.push_back(id);
    std::ranges::shuffle(inner, random);
    for (const ValueId id : inner | std::views::take(random() % (3 + inner.size() / 40))) {
        onnx::ValueInfoProto& output = *graph.add_output();
        output.set_name(model[id].name);
        *output.mutable_type() = typeProto(model[id].facts, [](const Dim&) { return ""; });
        if (random() % 2 == 0)
            continue;
        onnx::NodeProto& reader = *graph.add_node();
        reader.set_op_type("Concat");
        *reader.add_attribute() = attributeProto({"axis", 0});
        if (model[id].facts.rank() == 0) {
            reader.set_op_type("Identity");
            reader.clear_attribute();
        }
        reader.add_input(output.name());
        output.set_name(output.name() + "_read");
        reader.add_output(output.name());
    }
}

void perturb(const Storages& storages, onnx::ModelProto& proto, std::mt19937& random) {
    std::vector<std::function<void()>> changes;
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& stored) {
        const TensorPtr tensor = tensorOf(stored, storages);
        if (tensor->count() != 1 || !tensor->isReadable())
            return;
        changes.emplace_back([&stored, &random, tensor] {
            constexpr std::array factors{1.01, 2.0, 0.5, 10.0};
            const double number = tensor->numbers().front();
            const double other =
                isFloating(tensor->type) ? number * anyOf(factors, random) : number + (number < 0 ? -1 : 1);
            const std::string name = stored.name();
            stored = tensorProto(*Tensor::of(tensor->type, tensor->dims, {other}));
            stored.set_name(name);
        });
    });
    forEach<onnx::AttributeProto>(proto, [&](onnx::AttributeProto& attribute) {
        if (attribute.name() == "axes" && attribute.ints_size() == 1)
            changes.emplace_back([&] { attribute.set_ints(0, attribute.ints(0) - 1); });
        else if (attribute.name() == "axis")
            changes.emplace_back([&] { attribute.set_i(attribute.i() - 1); });
        else if (attribute.name() == "perm" && attribute.ints_size() > 1)
            changes.emplace_back([&] { attribute.mutable_ints()->SwapElements(0, 1); });
    });
    if (!changes.empty())
        anyOf(changes, random)();
}

} // namespace

Path mutated(const Model& model, bool perturbs, std::mt19937& random) {
    onnx::ModelProto proto = modelProto(model);
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) { loadFromDisk(tensor, model.source().files); });
    onnx::GraphProto& graph = *proto.mutable_graph();
    addReaders(model, graph, random);
    if (perturbs)
        perturb(model.source().files, proto, random);
    forEach<onnx::NodeProto>(proto, [&](onnx::NodeProto& node) {
        if ((node.op_type() == "Add" || node.op_type() == "Mul") && random() % 2 == 0)
            node.mutable_input()->SwapElements(0, 1);
    });
    std::shuffle(graph.mutable_node()->pointer_begin(), graph.mutable_node()->pointer_end(), random);
    return writeFile(scratchFile("variant.onnx"), proto.SerializeAsString());
}

} // namespace fuselens::tests
