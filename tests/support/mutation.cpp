#include "tests/support/mutation.h"

#include "core/files/to_proto.h"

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

void changeWeights(onnx::GraphProto& graph, bool wholeRow, std::mt19937& random, Mutant& mutant) {
    std::vector<onnx::TensorProto*> weights;
    for (onnx::TensorProto& tensor : *graph.mutable_initializer())
        if (isFloating(static_cast<ElementType>(tensor.data_type())) && tensor.dims_size() >= (wholeRow ? 2 : 1))
            weights.push_back(&tensor);
    // Tables come first, and are few.
    onnx::TensorProto& stored = *weights.at(random() % (wholeRow ? 3 : weights.size()));
    const TensorPtr tensor = tensorOf(stored, {});
    std::vector<double> numbers = tensor->numbers();
    const std::size_t width = wholeRow ? numbers.size() / tensor->dims.front() : 1;
    const std::size_t place = random() % (numbers.size() / width);
    for (double& number : std::span(numbers).subspan(place * width, width))
        number = 0.25 - number;
    mutant.change = std::format("{} {} of {}", wholeRow ? "row" : "element", place, stored.name());
    mutant.rows.assign(wholeRow ? 1 : 0, static_cast<std::int64_t>(place));
    const std::string name = stored.name();
    stored = tensorProto(*Tensor::of(tensor->type, tensor->dims, numbers));
    stored.set_name(name);
}

void changeNode(onnx::GraphProto& graph, bool swapsOperands, std::mt19937& random, Mutant& mutant) {
    static const std::map<std::string, std::string> kin{{"Add", "Sub"},  {"Sub", "Add"},      {"Mul", "Div"},
                                                        {"Div", "Mul"},  {"Erf", "Tanh"},     {"Tanh", "Softsign"},
                                                        {"Sqrt", "Abs"}, {"Sigmoid", "Relu"}, {"Where", "Where"}};
    std::vector<onnx::NodeProto*> nodes;
    for (onnx::NodeProto& node : *graph.mutable_node())
        if (kin.contains(node.op_type()) && (!swapsOperands || node.input_size() > 1))
            nodes.push_back(&node);
    onnx::NodeProto& node = *anyOf(nodes, random);
    mutant.change = std::format("the {} of {}", swapsOperands ? "operands" : "operator", node.output(0));
    if (swapsOperands)
        node.mutable_input()->SwapElements(node.input_size() - 2, node.input_size() - 1);
    else
        node.set_op_type(kin.at(node.op_type()));
}

onnx::ModelProto loadedProto(const Model& model) {
    onnx::ModelProto proto = modelProto(model);
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) { loadFromDisk(tensor, model.source().files); });
    return proto;
}

} // namespace

Mutant broken(const Model& model, std::mt19937& random) {
    onnx::ModelProto proto = loadedProto(model);
    Mutant mutant{.change = "a scalar or an axis"};
    if (const auto kind = random() % 6; kind < 2)
        changeWeights(*proto.mutable_graph(), kind == 0, random, mutant);
    else if (kind < 4)
        changeNode(*proto.mutable_graph(), kind == 2, random, mutant);
    else
        perturb(model.source().files, proto, random);
    mutant.path = writeFile(scratchFile("mutant.onnx"), proto.SerializeAsString());
    return mutant;
}

Path mutated(const Model& model, bool perturbs, std::mt19937& random) {
    onnx::ModelProto proto = loadedProto(model);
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
