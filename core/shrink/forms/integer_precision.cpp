#include "core/shrink/forms/integer_precision.h"

#include "core/files/convert/expansion.h"
#include "core/model/graph/order.h"
#include "core/model/transaction/names.h"

#include <algorithm>
#include <set>

namespace fuselens {

std::optional<Matrix> weightsOf(const Model& model, const Node& node, ValueId* value) {
    const bool isTable = node.is("Gather") && node.integer("axis", 0) == 0;
    if (!isTable && !node.is("Conv") && !node.is("MatMul") && (!node.is("Gemm") || node.integer("transA", 0) != 0))
        return {};
    ValueId id = node.input(isTable ? 0 : 1);
    bool isTransposed = node.integer("transB", 0) != 0;
    // With tied embeddings, the MatMul for the logits reads the table through a Transpose.
    if (const Node* transpose = model.producerOf(id);
        transpose && transpose->is("Transpose") && node.is("MatMul") && model[id].facts.rank() == 2 &&
        (!transpose->find<Integers>("perm") || *transpose->find<Integers>("perm") == Integers{1, 0})) {
        id = transpose->input(0);
        isTransposed = true;
    }
    const TensorPtr stored = id && model[id].isStoredConstant() && node.input(isTable ? 1 : 0) && node.output(0)
                                 ? model[id].stored
                                 : nullptr;
    if (!stored || stored->type != ElementType::Float32 || !stored->isReadable() || stored->count() < 256 ||
        (node.is("Conv") ? stored->dims.size() < 3 : stored->dims.size() != 2))
        return {};
    if (value)
        *value = id;
    return Matrix{stored, isTransposed};
}

std::vector<NodeId> IntegerPrecision::candidatesIn(const Model& model, const Ranges& ranges) const {
    std::vector<NodeId> nodes = Order(model).nodesOf(Model::mainGraph);
    std::erase_if(nodes, [&](NodeId id) {
        const std::optional<Matrix> weights = weightsOf(model, model[id]);
        return !weights || !takes(model, model[id], *weights, ranges);
    });
    return nodes;
}

std::vector<Layer> IntegerPrecision::layersOf(const Model& model, const Quantization& how, const Keep& keep,
                                              const Progress& /*progress*/) const {
    std::vector<Layer> layers;
    std::unordered_map<ValueId, std::size_t> places;
    for (const NodeId id : how.nodes) {
        ValueId weights;
        weightsOf(model, model[id], &weights);
        const auto [place, isNew] = places.try_emplace(weights, layers.size());
        (isNew ? layers.emplace_back() : layers[place->second]).push_back(id);
    }
    std::erase_if(layers, [&](const Layer& layer) {
        const std::string reason = whyNothingIsSaved(model, layer);
        for (const NodeId id : reason.empty() ? Layer() : layer)
            keep(id, reason);
        return !reason.empty();
    });
    return layers;
}

double IntegerPrecision::gainOf(const Model& model, const Layer& layer) const {
    return static_cast<double>(weightsOf(model, model[layer.front()])->stored->count());
}

std::string IntegerPrecision::whyNothingIsSaved(const Model& model, const Layer& layer) const {
    const std::set<NodeId> members(std::from_range, layer);
    ValueId weights;
    std::map<std::pair<bool, bool>, std::int64_t> bytesOfForms;
    std::set<NodeId> transposes;
    for (const NodeId id : layer) {
        const Node& node = model[id];
        const Matrix read = *weightsOf(model, node, &weights);
        const Matrix scaled = isProduct(node) ? read.transposed() : read;
        bytesOfForms[{read.isTransposed, isProduct(node)}] = scaled.rows() * bytesOfRow(scaled.width());
        if (isProduct(node) && node.input(1) != weights)
            transposes.insert(model[node.input(1)].producer);
    }
    std::vector<Use> readers = model.usesOf(weights);
    for (const NodeId transpose : transposes)
        readers.append_range(model.usesOf(model[transpose].output(0)));
    for (const Use use : readers)
        if (!members.contains(use.node) && !transposes.contains(use.node))
            return formatted("{} reads its weights in float32, so the file would hold them twice",
                             quote(model.label(use.node)));
    const std::int64_t bytes = std::ranges::fold_left(bytesOfForms | std::views::values, 0Z, std::plus());
    return bytes < 4 * model[weights].stored->count() ? ""
                                                      : "its codes and scales would take more room than its weights";
}

void WeightQuantizer::quantize(NodeId id) {
    const Node node = model[id];
    std::vector<ValueId> more = storedFor(node);
    if (isProduct(node))
        more.append_range(inputsOfProduct(node));
    if (!how.switches.empty())
        more.push_back(how.switches.at(id));
    Node reading = node;
    reading.inputs.append_range(more);
    Formula f(model, reading);
    Node exact = f.copyOfNode();
    const std::vector<ValueId> extras(exact.inputs.begin() + std::ssize(node.inputs), exact.inputs.end());
    exact.inputs.resize(node.inputs.size());

    ValueId y = isProduct(node) ? multiply(f, node, extras) : lookUp(f, node, extras);
    const auto times = [&](ValueId x, const char* factor) {
        return x && node.real(factor, 1) != 1 ? f("Mul", {x, node.real(factor, 1)}) : x;
    };
    if (node.is("Gemm"))
        y = f.plus(times(y, "alpha"), node.input(2) ? times(f.in(2), "beta") : ValueId());
    if (!how.switches.empty())
        y = f("Where", {extras.back(), y, f.add(exact, 1).front()});
    expand(transaction, id, f.giving({y}), more);
}

std::vector<ValueId> WeightQuantizer::storedFor(const Node& node) {
    const Matrix weights = *weightsOf(node.is("Conv") ? before : model, node);
    std::vector<ValueId>& stored = stored_[{weights.stored.get(), weights.isTransposed, isProduct(node)}];
    if (stored.empty())
        stored = store(weights, node);
    return stored;
}

ValueId WeightQuantizer::constant(ValueId like, const char* ending, const TensorPtr& data) {
    return transaction.addConstant(freeName(model, model[like].name + ending), data);
}

} // namespace fuselens
