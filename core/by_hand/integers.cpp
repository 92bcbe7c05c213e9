#include "core/convert/expansion.h"
#include "core/by_hand/narrowing.h"
#include "core/edit/names.h"
#include "core/operators/formula.h"
#include "core/weights/narrow_weights.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

/// Without VNNI, products with uint8 are summed in pairs in 16 bits, which larger weights would saturate.
constexpr int limitOfProducts = 64;

/// The weights with a row for each entry of a table, channel of a convolution, or feature that a product reads.
std::optional<Matrix> weightsOf(const Model& model, const Node& node) {
    const bool isTable = node.is("Gather") && node.integer("axis", 0) == 0;
    if (!isTable && !node.is("Conv") && !node.is("MatMul") && (!node.is("Gemm") || node.integer("transA", 0) != 0))
        return {};
    ValueId id = node.input(isTable ? 0 : 1);
    bool isTransposed = node.integer("transB", 0) != 0;
    // A table that also gives the logits is turned for that.
    if (const Node* turn = model.producerOf(id);
        turn && turn->is("Transpose") && node.is("MatMul") && model[id].facts.rank() == 2 &&
        (!turn->find<Integers>("perm") || *turn->find<Integers>("perm") == Integers{1, 0})) {
        id = turn->input(0);
        isTransposed = true;
    }
    const TensorPtr stored = id && model[id].isStoredConstant() && node.input(isTable ? 1 : 0) && node.output(0)
                                 ? model[id].stored
                                 : nullptr;
    if (!stored || stored->type != ElementType::Float32 || !stored->isReadable() || stored->count() < 256 ||
        (node.is("Conv") ? stored->dims.size() < 3 : stored->dims.size() != 2))
        return {};
    return Matrix{stored, isTransposed};
}

class Quantiser {
public:
    Quantiser(Transaction& transaction, const Narrowing& how)
        : transaction_(transaction), model_(transaction.model()), how_(how) {}

    /// A product or a table.
    void quantise(NodeId id) {
        const Node node = model_[id];
        const bool isTable = node.is("Gather");
        std::vector<ValueId> more = storedFor(*weightsOf(model_, node), node);
        if (how_.precision == Precision::Int8 && !isTable)
            more.append_range(dynamicCodesOf(node.input(0)));
        if (!how_.switches.empty())
            more.push_back(how_.switches.at(id));
        Node reading = node;
        reading.inputs.append_range(more);
        Formula f(model_, reading);
        const auto extra = [&](std::size_t index) { return f.in(node.inputs.size() + index); };
        ValueId y = isTable ? lookUp(f, extra(0), extra(1)) : multiply(f, node, extra);
        if (!how_.switches.empty()) {
            Node exact{.op = node.op, .attributes = node.attributes, .opset = node.opset};
            for (std::size_t index = 0; index < node.inputs.size(); ++index)
                exact.inputs.push_back(f.in(index));
            y = f("Where", {extra(more.size() - 1), y, f.add(exact, 1).front()});
        }
        expand(transaction_, id, f.giving({y}), more);
    }

    /// ONNX Runtime makes an integer kernel of each operator that lies between such pairs, also of an Add or a pooling.
    void quantiseConvolution(NodeId id) {
        const Node node = before_[id];
        const std::vector<ValueId> stored = storedFor(*weightsOf(before_, node), node);
        const ValueId zeros = constant(node.input(1), "_zero",
                                       Tensor::of(ElementType::Int8, model_[stored[1]].stored->dims,
                                                  std::vector<double>(model_[stored[1]].stored->count())));
        const ValueId weights = add({.op = "DequantizeLinear",
                                     .inputs = {stored[0], stored[1], zeros},
                                     .attributes = {{"axis", 0}},
                                     .opset = 13},
                                    node.input(1), "_restored");
        transaction_.setInput({id, 1}, switched(id, weights, node.input(1)));
        for (const ValueId value : calibratedValuesOf(before_, node))
            if (before_[value].outputCount == 0 && !before_[value].stored && calibrated_.insert(value).second)
                roundToCodes(value, id);
    }

private:
    ValueId constant(ValueId like, const char* ending, const TensorPtr& data) {
        return transaction_.addConstant(freeName(model_, model_[like].name + ending), data);
    }

    ValueId add(Node node, ValueId like, const char* ending) {
        node.graph = Model::mainGraph;
        return model_[transaction_.addNode(std::move(node), {freeName(model_, model_[like].name + ending)})].output(0);
    }

    ValueId switched(NodeId id, ValueId narrow, ValueId exact) {
        return how_.switches.empty()
                   ? narrow
                   : add({.op = "Where", .inputs = {how_.switches.at(id), narrow, exact}}, exact, "_trial");
    }

    /// Codes and scales. Nodes that share weights share these.
    std::vector<ValueId> storedFor(const Matrix& matrix, const Node& node) {
        const bool isProduct = !node.is("Gather") && !node.is("Conv");
        std::vector<ValueId>& stored = stored_[{matrix.stored.get(), matrix.isTransposed, isProduct}];
        if (!stored.empty())
            return stored;
        NarrowWeights narrow = how_.precision == Precision::Int4
                                   ? asInt4(isProduct ? matrix.transposed() : matrix)
                                   : asInt8(matrix, !isProduct, node.is("Gather") ? 127 : limitOfProducts);
        if (!isProduct)
            narrow.codes = narrow.codes->reshaped(
                node.is("Conv") ? matrix.stored->dims : Integers{matrix.rows(), narrow.codes->count() / matrix.rows()});
        if (node.is("Gather") && how_.precision == Precision::Int8)
            narrow.scales = narrow.scales->reshaped({matrix.rows(), 1});
        const ValueId source = node.input(node.is("Gather") ? 0 : 1);
        return stored = {constant(source, "_codes", narrow.codes), constant(source, "_scales", narrow.scales)};
    }

    /// Codes, scale and zero point, which all products of one value share.
    std::vector<ValueId> dynamicCodesOf(ValueId x) {
        std::vector<ValueId>& results = dynamicCodes_[x];
        const auto name = [&](const char* ending) { return freeName(model_, model_[x].name + ending); };
        if (results.empty())
            results = model_[transaction_.addNode(
                                 {.op = "DynamicQuantizeLinear", .inputs = {x}, .graph = Model::mainGraph, .opset = 11},
                                 {name("_codes"), name("_scale"), name("_zero")})]
                          .outputs;
        return results;
    }

    static Node ofRuntime(const char* op, std::vector<ValueId> inputs, std::vector<Attribute> attributes, int opset) {
        attributes.insert(attributes.end(), {{"bits", 4}, {"block_size", int4Block}});
        return {.op = op,
                .domain = std::string(microsoftDomain),
                .inputs = std::move(inputs),
                .attributes = std::move(attributes),
                .opset = opset};
    }

    ValueId lookUp(Formula& f, ValueId codes, ValueId scales) const {
        if (how_.precision == Precision::Int4)
            return f
                .add(ofRuntime("GatherBlockQuantized", {codes, f.in(1), scales},
                               {{"gather_axis", 0}, {"quantize_axis", 1}}, f.node.opset),
                     1)
                .front();
        return f("Mul", {f.cast(f("Gather", {codes, f.in(1)}), ElementType::Float32), f("Gather", {scales, f.in(1)})});
    }

    ValueId multiply(Formula& f, const Node& node, const std::function<ValueId(std::size_t)>& extra) const {
        ValueId y;
        if (how_.precision == Precision::Int4) {
            const Matrix matrix = *weightsOf(model_, node);
            // At this level the kernel multiplies in int8, which is what makes it fast.
            y = f.add(ofRuntime("MatMulNBits", {f.in(0), extra(0), extra(1)},
                                {{"K", matrix.rows()}, {"N", matrix.width()}, {"accuracy_level", 4}}, node.opset),
                      1)
                    .front();
        } else {
            const ValueId sums =
                f("MatMulInteger", {extra(2), extra(0), extra(4), f.constant(Tensor::of(ElementType::Int8, {}, {0}))});
            y = f("Mul", {f.cast(sums, ElementType::Float32), f("Mul", {extra(3), extra(1)})});
        }
        const auto times = [&](ValueId x, const char* factor) {
            return x && node.real(factor, 1) != 1 ? f("Mul", {x, node.real(factor, 1)}) : x;
        };
        return f.plus(times(y, "alpha"), node.input(2) ? times(f.in(2), "beta") : ValueId());
    }

    void roundToCodes(ValueId value, NodeId convolution) {
        // A pooling stays in integers only with the scale of its input.
        const Node* pool = before_.producerOf(value);
        const auto range = how_.ranges.at(
            pool && pool->is("MaxPool") && how_.ranges.contains(pool->input(0)) ? pool->input(0) : value);
        const double lowest = std::min(range[0], 0.0);
        const double scale = std::max((std::max(range[1], 0.0) - lowest) / 255, 1e-30);
        const std::vector settings{
            constant(value, "_scale", Tensor::of(ElementType::Float32, {}, {scale})),
            constant(value, "_zero", Tensor::of(ElementType::UInt8, {}, {std::round(-lowest / scale)}))};
        const std::vector<Use> readers = model_.usesOf(value);
        const ValueId codes =
            add({.op = "QuantizeLinear", .inputs = {value, settings[0], settings[1]}, .opset = 13}, value, "_codes");
        const ValueId restored =
            switched(convolution,
                     add({.op = "DequantizeLinear", .inputs = {codes, settings[0], settings[1]}, .opset = 13}, value,
                         "_restored"),
                     value);
        for (const Use use : readers)
            transaction_.setInput(use, restored);
    }

    Transaction& transaction_;
    const Model& model_;
    const Model before_ = model_;
    const Narrowing& how_;
    std::map<std::tuple<const Tensor*, bool, bool>, std::vector<ValueId>> stored_;
    std::map<ValueId, std::vector<ValueId>> dynamicCodes_;
    std::set<ValueId> calibrated_;
};

} // namespace

/// The rounding of the result takes in a Relu or a Clip after it.
std::array<ValueId, 2> calibratedValuesOf(const Model& model, const Node& convolution) {
    const ValueId result = convolution.output(0);
    const Node* reader = model.usesOf(result).size() == 1 && model[result].outputCount == 0
                             ? &model[model.usesOf(result).front().node]
                             : nullptr;
    return {convolution.input(0),
            reader && reader->graph == convolution.graph && (reader->is("Relu") || reader->is("Clip"))
                ? reader->output(0)
                : result};
}

std::int64_t weightCountOf(const Model& model, const Node& node) {
    return weightsOf(model, node)->stored->count();
}

bool hasIntegerForm(const Model& model, const Node& node, const Narrowing& how) {
    const std::optional<Matrix> weights = weightsOf(model, node);
    if (weights && node.is("Conv"))
        return how.precision == Precision::Int8 &&
               std::ranges::all_of(calibratedValuesOf(model, node),
                                   [&](ValueId id) { return how.ranges.contains(id); });
    // Narrow rows are settings and not embeddings, and their scales would take what is saved.
    return weights && (!node.is("Gather") ||
                       (how.precision == Precision::Int4 ? weights->width() % int4Block == 0 : weights->width() >= 16));
}

void makeIntegers(Transaction& transaction, const std::vector<NodeId>& nodes, const Narrowing& how) {
    for (Quantiser quantiser(transaction, how); const NodeId id : nodes)
        if (transaction.model()[id].is("Conv"))
            quantiser.quantiseConvolution(id);
        else
            quantiser.quantise(id);
}

} // namespace fuselens
