// Products in integers: the weights have one scale for each row, and the input is rounded anew in every run.
#include "core/model/transaction/names.h"
#include "core/shrink/forms/form.h"

#include <algorithm>

namespace fuselens {
namespace {

/// ONNX Runtime's optimiser treats the Add after an integer product as its bias, even if the Add broadcasts the result.
bool isBroadcastByAdd(const Model& model, ValueId result) {
    return std::ranges::any_of(model.usesOf(result), [&](Use use) {
        const Node& reader = model[use.node];
        const ValueId other = reader.is("Add") ? reader.input(1 - use.input) : ValueId();
        const auto& shape = model[result].facts.shape;
        return other && reader.output(0) &&
               (shape ? model[reader.output(0)].facts.shape != shape : model[other].facts.rank() != 1);
    });
}

/// The codes, the scale and the zero point of a product's input.
std::vector<ValueId> roundAtRunTime(Transaction& transaction, const Node& product) {
    const Model& model = transaction.model();
    const std::string name = model[product.input(0)].name;
    ValueId x = product.input(0);
    if (model[product.input(1)].facts.type != ElementType::Float32)
        x = addNamedNode(transaction, castOf(x, ElementType::Float32), name + "_float32", product.graph);
    const std::vector results{freeName(model, name + "_codes"), freeName(model, name + "_scale"),
                              freeName(model, name + "_zero")};
    return model[transaction.addNode(
                     {.op = "DynamicQuantizeLinear", .inputs = {x}, .graph = product.graph, .opset = 11}, results)]
        .outputs;
}

void writeDynamic(std::span<LayerWriter> layers) {
    std::map<std::pair<GraphId, ValueId>, std::vector<ValueId>> roundedInputs;
    for (const LayerWriter& writer : layers) {
        // A table needs the codes of a row together. The runtime transposes them for the product as it loads.
        const bool isTied = writer.layer.has(Layer::Role::Table);
        const std::int64_t rows = writer.layer.rows();
        const std::vector stored{
            writer.constant("_codes", writer.signedCodes(!isTied)),
            writer.constant("_scales", writer.scales()->reshaped(isTied ? Integers{rows, 1} : Integers{rows}))};
        writer.replaceLookUps(stored, writer.gatherAndRestore());
        for (const NodeId id : writer.layer.nodes(Layer::Role::Product)) {
            const Node product = writer.model[id];
            std::vector<ValueId>& input = roundedInputs[{product.graph, product.input(0)}];
            if (input.empty())
                input = roundAtRunTime(writer.transaction, product);
            const bool mustNotFuse = isBroadcastByAdd(writer.model, product.output(0));
            const auto emit = [&](Formula& f, const std::vector<ValueId>& parts) {
                const ValueId codes = isTied ? f.transpose(parts[0], {1, 0}) : parts[0];
                const ValueId scales = isTied ? f.reshape(parts[1], {rows}) : parts[1];
                const ValueId zero = f.constant(Tensor::of(ElementType::Int8, {}, {0}));
                const ValueId sums =
                    f.cast(f("MatMulInteger", {parts[2], codes, parts[4], zero}), ElementType::Float32);
                return mustNotFuse ? f("Mul", {f("Mul", {sums, parts[3]}), scales})
                                   : f("Mul", {sums, f("Mul", {parts[3], scales})});
            };
            writer.replaceProduct(id, {stored[0], stored[1], input[0], input[1], input[2]}, emit);
        }
    }
}

const BuiltIn<Form> dynamicForm([] {
    return Form{.name = "int8",
                .tier = Form::Tier::FastInt8,
                .grid = {.reach = Grid::safeReach, .input = Grid::Input::Dynamic},
                .smooths = true,
                .time = 0.4,
                .slowAs = "dynamic_int8",
                .takes = hasProducts,
                .write = writeDynamic};
});

} // namespace
} // namespace fuselens
