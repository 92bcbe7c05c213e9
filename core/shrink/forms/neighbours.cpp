#include "core/shrink/forms/neighbours.h"

#include "core/model/transaction/names.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

/// The constant at a node's input, if it has one number for each of `count` channels. Else null.
TensorPtr channelVectorAt(const Model& model, Use use, std::size_t count) {
    const ValueId id = model[use.node].input(use.input);
    const TensorPtr data = id && model[id].isStoredConstant() ? model[id].stored : nullptr;
    const bool fits = data && data->isReadable() && isFloating(data->type) && !data->dims.empty() &&
                      std::cmp_equal(data->count(), count) && data->dims.back() == data->count();
    return fits ? data : nullptr;
}

/// Gives the node a changed copy of such a constant.
void changeChannels(Transaction& transaction, Use use, const std::vector<float>& others, auto combine) {
    const Model& model = transaction.model();
    const Value& old = model[model[use.node].input(use.input)];
    const std::vector<double> numbers(std::from_range,
                                      std::views::zip_transform(combine, old.stored->numbers(), others));
    transaction.setInput(use, transaction.addConstant(freeName(model, old.name + "_adjusted"),
                                                      Tensor::of(old.stored->type, old.stored->dims, numbers)));
}

/// Whether the node ends by multiplying with its second input, and adding any third.
bool isScaledNorm(const Node& node) {
    return node.is("LayerNormalization") || node.is("RMSNormalization") || node.is("SimplifiedLayerNormalization");
}

/// Finds what must be multiplied by the gains, so that a value comes out multiplied by them.
class GainFolder {
public:
    struct Fold {
        std::vector<Use> constants;
        LayerWriter* layer = nullptr;
    };

    explicit GainFolder(std::span<LayerWriter> layers) : model_(layers.front().model) {
        for (LayerWriter& writer : layers)
            if (writer.layer.readers.size() == 1 && writer.layer.has(Layer::Role::Product) && writer.rounded.scales &&
                !writer.rounded.grid.isCalibrated())
                products_[writer.layer.readers.front().node] = &writer;
    }

    std::optional<Fold> foldInto(ValueId value, std::size_t channels, int depth = 0) const {
        constexpr int deepest = 4;
        const Node* node = model_.producerOf(value);
        const auto& shape = model_[value].facts.shape;
        if (!node || node->output(0) != value || depth > deepest || (depth > 0 && !model_.soleUseOf(value)) || !shape ||
            shape->empty() || shape->back() != Dim(static_cast<std::int64_t>(channels)))
            return {};
        const NodeId id = model_[value].producer;
        const auto product = products_.find(id);
        if (product != products_.end())
            return withBias(Fold{.layer = product->second}, {id, 2}, channels);
        if (isScaledNorm(*node))
            return withBias(withBias(Fold(), {id, 1}, channels), {id, 2}, channels);
        if (node->is("Relu"))
            return foldInto(node->input(0), channels, depth + 1);
        return node->is("Mul") || node->is("Add") ? foldIntoOperands(id, channels, depth) : std::nullopt;
    }

private:
    /// A Mul passes the gains to either operand, and an Add to both.
    std::optional<Fold> foldIntoOperands(NodeId id, std::size_t channels, int depth) const {
        const Node& node = model_[id];
        for (const std::uint32_t side : {0U, 1U}) {
            if (node.is("Mul") && channelVectorAt(model_, {id, side}, channels))
                return Fold{{{id, side}}};
            std::optional<Fold> fold = foldInto(node.input(side), channels, depth + 1);
            if (node.is("Add"))
                fold = withBias(fold, {id, 1 - side}, channels);
            if (fold)
                return fold;
        }
        return {};
    }

    /// Extends a fold by the constant at an input that may be omitted.
    std::optional<Fold> withBias(std::optional<Fold> fold, Use use, std::size_t channels) const {
        if (!fold || !model_[use.node].input(use.input))
            return fold;
        fold->constants.push_back(use);
        return channelVectorAt(model_, use, channels) ? fold : std::nullopt;
    }

    const Model& model_;
    std::map<NodeId, LayerWriter*> products_;
};

void scaleRows(RoundedLayer& rounded, const Gains& gains) {
    const TensorPtr old = rounded.scales;
    rounded.scales = Tensor::scaled(old, {std::from_range, gains}, old->dims.back());
}

} // namespace

void correctBias(const LayerWriter& writer) {
    const std::vector<float>& shifts = writer.rounded.biasShifts;
    const Model& model = writer.model;
    if (shifts.empty())
        return;
    const NodeId id = writer.layer.observedReader(model)->node;
    const Node& node = model[id];
    Use bias{id, 2};
    if (const auto next = model.soleUseOf(node.output(0)); next && node.is("MatMul") && model[next->node].is("Add"))
        bias = {next->node, 1 - next->input};
    // The samples of a convolution in groups do not tell the groups apart.
    if (node.real("alpha", 1) == 1 && node.real("beta", 1) == 1 && node.integer("group", 1) == 1 &&
        channelVectorAt(model, bias, shifts.size()))
        changeChannels(writer.transaction, bias, shifts, std::plus());
}

bool mayFoldGains(const Model& model, ValueId input, std::size_t products) {
    const Node* producer = model.producerOf(input);
    return producer && model.usesOf(input).size() == products &&
           (isScaledNorm(*producer) || producer->is("Mul") || producer->is("Relu"));
}

void smoothInputs(std::span<LayerWriter> layers) {
    Transaction& transaction = layers.front().transaction;
    const Model& model = transaction.model();
    std::map<std::pair<ValueId, Gains>, std::vector<NodeId>> groups;
    for (const LayerWriter& writer : layers)
        if (!writer.rounded.gains.empty()) {
            const NodeId id = writer.layer.observedReader(model)->node;
            groups[{model[id].input(0), writer.rounded.gains}].push_back(id);
        }
    for (const GainFolder folder(layers); const auto& group : groups) {
        const auto& [input, gains] = group.first;
        const std::vector<NodeId>& products = group.second;
        const auto needsOldValue = [&](Use use) {
            return !model[use.node].is("Shape") && !std::ranges::contains(products, use.node);
        };
        const bool isPrivate =
            model[input].outputCount == 0 && std::ranges::none_of(model.usesOf(input), needsOldValue);
        if (const auto fold = isPrivate ? folder.foldInto(input, gains.size()) : std::nullopt) {
            for (const Use use : fold->constants)
                changeChannels(transaction, use, gains, std::multiplies());
            if (fold->layer)
                scaleRows(fold->layer->rounded, gains);
            continue;
        }
        const std::string name = model[input].name;
        const ElementType type = model[model[products.front()].input(1)].facts.type;
        const ValueId factors = transaction.addConstant(
            freeName(model, name + "_gains"), Tensor::of(type, {std::ssize(gains)}, {std::from_range, gains}));
        const ValueId smoothed =
            addNamedNode(transaction, {.op = "Mul", .inputs = {input, factors}}, name + "_smoothed");
        for (const NodeId id : products)
            transaction.setInput({id, 0}, smoothed);
    }
}

} // namespace fuselens
