#include "core/files/convert/expansion.h"
#include "core/fuse/registry.h"
#include "core/model/operators/formula.h"
#include "core/model/transaction/names.h"
#include "core/shrink/forms/narrow_weights.h"
#include "core/shrink/forms/narrowing.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

/// Without VNNI, products with uint8 are summed in pairs in 16 bits, which larger weights would saturate.
constexpr int limitOfProducts = 64;

/// The weights with a row for each entry of a table, channel of a convolution, or feature that a product reads.
std::optional<Matrix> weightsOf(const Model& model, const Node& node, ValueId* value = nullptr) {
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
    if (value)
        *value = id;
    return Matrix{stored, isTransposed};
}

bool isProduct(const Node& node) {
    return !node.is("Gather") && !node.is("Conv");
}

/// A table has two zero points in a byte, and OpenVINO does not load a row that leaves half a byte over.
std::int64_t blockOf(const Matrix& weights, const Node& node) {
    return node.is("Gather") && weights.width() % (2 * int4Block) != 0 ? int4Block / 2 : int4Block;
}

/// ONNX Runtime's optimiser takes the Add after an integer product for its bias, also where that gives another shape.
bool isBroadcastByAdd(const Model& model, ValueId result) {
    return std::ranges::any_of(model.usesOf(result), [&](Use use) {
        const Node& reader = model[use.node];
        const ValueId other = reader.is("Add") ? reader.input(1 - use.input) : ValueId();
        const auto& shape = model[result].facts.shape;
        return other && reader.output(0) &&
               (shape ? model[reader.output(0)].facts.shape != shape : model[other].facts.rank() != 1);
    });
}

class Quantiser {
public:
    Quantiser(Transaction& transaction, const std::vector<NodeId>& nodes, const Narrowing& how)
        : transaction_(transaction), model_(transaction.model()), how_(how) {
        for (const NodeId id : nodes)
            if (model_[id].is("Conv"))
                for (const ValueId value : calibratedValuesOf(model_, model_[id]))
                    convolutionsAt_[value].push_back(id);
    }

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
        ValueId y = isTable ? lookUp(f, node, extra) : multiply(f, node, extra);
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
        const ValueId weights =
            add(coding("DequantizeLinear", {stored[0], stored[1], zeros}, {{"axis", 0}}), node.input(1), "_restored");
        transaction_.setInput({id, 1}, switched({id}, weights, node.input(1)));
        for (const ValueId value : calibratedValuesOf(before_, node))
            if (before_[value].outputCount == 0 && !before_[value].stored && calibrated_.insert(value).second)
                roundToCodes(value);
    }

private:
    ValueId constant(ValueId like, const char* ending, const TensorPtr& data) {
        return transaction_.addConstant(freeName(model_, model_[like].name + ending), data);
    }

    ValueId add(Node node, ValueId like, const char* ending) {
        node.graph = Model::mainGraph;
        return model_[transaction_.addNode(std::move(node), {freeName(model_, model_[like].name + ending)})].output(0);
    }

    /// ONNX Runtime may lack the standard's operator at the newest opset, and has one of its own that does the same.
    Node coding(const char* op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {}) const {
        Node node{.op = op,
                  .inputs = std::move(inputs),
                  .attributes = std::move(attributes),
                  .opset = std::max(13, model_.requiredOpset())};
        if (Registry::builtIn()->target(Target::cpu)->lackOf(model_.operatorOf(node), node, {}))
            node.domain = microsoftDomain;
        else
            node.opset = 13;
        return node;
    }

    /// In a trial, it is narrow if any of the nodes is.
    ValueId switched(const std::vector<NodeId>& nodes, ValueId narrow, ValueId exact) {
        if (how_.switches.empty())
            return narrow;
        ValueId result = exact;
        for (const NodeId id : nodes)
            result = add({.op = "Where", .inputs = {how_.switches.at(id), narrow, result}}, exact, "_trial");
        return result;
    }

    /// A pooling stays in integers only with the scale of its input.
    std::array<double, 2> rangeOf(ValueId value) const {
        const Node* pool = before_.producerOf(value);
        const auto [lowest, highest] = how_.ranges.at(
            pool && pool->is("MaxPool") && how_.ranges.contains(pool->input(0)) ? pool->input(0) : value);
        return {std::min(lowest, 0.0), std::max(highest, 0.0)};
    }

    double scaleOf(ValueId value) const {
        const auto [lowest, highest] = rangeOf(value);
        return highest - lowest > 1e-20 ? (highest - lowest) / 255 : 1e-6;
    }

    /// For each filter. The runtime rounds a bias to int32, in steps of the scales of input and filter together, so
    /// with less than these the bias of a filter that is almost zero would overflow.
    std::vector<double> leastScalesOf(ValueId weights) const {
        std::vector<double> least(before_[weights].stored->dims.front());
        for (const Use use : before_.usesOf(weights))
            if (const Node& reader = before_[use.node];
                reader.is("Conv") && reader.input(2) && how_.ranges.contains(reader.input(0)))
                if (const TensorPtr bias = before_[reader.input(2)].facts.constant; bias && bias->isReadable())
                    for (auto [scale, number] : std::views::zip(least, bias->numbers()))
                        scale = std::max(scale, std::abs(number) / scaleOf(reader.input(0)) / 0x1p30);
        return least;
    }

    /// Codes and scales. Nodes that share weights share these.
    std::vector<ValueId> storedFor(const Matrix& matrix, const Node& node) {
        std::vector<ValueId>& stored = stored_[{matrix.stored.get(), matrix.isTransposed, isProduct(node)}];
        if (!stored.empty())
            return stored;
        NarrowWeights narrow = how_.precision == Precision::Int4
                                   ? asInt4(isProduct(node) ? matrix.transposed() : matrix, blockOf(matrix, node))
                                   : asInt8(matrix, !isProduct(node), node.is("Gather") ? 127 : limitOfProducts,
                                            node.is("Conv") ? leastScalesOf(node.input(1)) : std::vector<double>());
        if (!isProduct(node))
            narrow.codes = narrow.codes->reshaped(
                node.is("Conv") ? matrix.stored->dims : Integers{matrix.rows(), narrow.codes->count() / matrix.rows()});
        if (node.is("Gather") && how_.precision == Precision::Int8)
            narrow.scales = narrow.scales->reshaped({matrix.rows(), 1});
        const ValueId source = node.input(node.is("Gather") ? 0 : 1);
        stored = {constant(source, "_codes", narrow.codes), constant(source, "_scales", narrow.scales)};
        // Without zero points, CUDA takes them to be 0 and the CPU 8. There are two in a byte.
        if (node.is("Gather") && how_.precision == Precision::Int4) {
            const Integers dims{matrix.rows(), narrow.scales->dims.back() / 2};
            stored.push_back(
                constant(source, "_zeros",
                         std::make_shared<Tensor>(ElementType::UInt8, dims, std::string(dims[0] * dims[1], '\x88'))));
        }
        return stored;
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
        attributes.emplace_back("bits", 4);
        return {.op = op,
                .domain = std::string(microsoftDomain),
                .inputs = std::move(inputs),
                .attributes = std::move(attributes),
                .opset = opset};
    }

    ValueId lookUp(Formula& f, const Node& node, const std::function<ValueId(std::size_t)>& extra) const {
        const ValueId codes = extra(0);
        const ValueId scales = extra(1);
        if (how_.precision == Precision::Int4)
            return f
                .add(ofRuntime("GatherBlockQuantized", {codes, f.in(1), scales, extra(2)},
                               {{"gather_axis", 0},
                                {"quantize_axis", 1},
                                {"block_size", blockOf(*weightsOf(model_, node), node)}},
                               f.node.opset),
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
                                {{"K", matrix.rows()},
                                 {"N", matrix.width()},
                                 {"accuracy_level", 4},
                                 {"block_size", int4Block}},
                                node.opset),
                      1)
                    .front();
        } else {
            const ValueId sums =
                f("MatMulInteger", {extra(2), extra(0), extra(4), f.constant(Tensor::of(ElementType::Int8, {}, {0}))});
            const ValueId floats = f.cast(sums, ElementType::Float32);
            y = isBroadcastByAdd(before_, node.output(0)) ? f("Mul", {f("Mul", {floats, extra(3)}), extra(1)})
                                                          : f("Mul", {floats, f("Mul", {extra(3), extra(1)})});
        }
        const auto times = [&](ValueId x, const char* factor) {
            return x && node.real(factor, 1) != 1 ? f("Mul", {x, node.real(factor, 1)}) : x;
        };
        return f.plus(times(y, "alpha"), node.input(2) ? times(f.in(2), "beta") : ValueId());
    }

    void roundToCodes(ValueId value) {
        const double lowest = rangeOf(value)[0];
        const double scale = scaleOf(value);
        const std::vector settings{
            constant(value, "_scale", Tensor::of(ElementType::Float32, {}, {scale})),
            constant(value, "_zero", Tensor::of(ElementType::UInt8, {}, {std::round(-lowest / scale)}))};
        const std::vector<Use> readers = model_.usesOf(value);
        const ValueId codes = add(coding("QuantizeLinear", {value, settings[0], settings[1]}), value, "_codes");
        const ValueId restored =
            switched(convolutionsAt_.at(value),
                     add(coding("DequantizeLinear", {codes, settings[0], settings[1]}), value, "_restored"), value);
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
    /// Those that need the value in codes.
    std::map<ValueId, std::vector<NodeId>> convolutionsAt_;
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

std::vector<std::vector<NodeId>> byWeights(const Model& model, const std::vector<NodeId>& nodes) {
    std::vector<std::vector<NodeId>> groups;
    std::unordered_map<ValueId, std::size_t> places;
    for (const NodeId id : nodes) {
        ValueId weights;
        weightsOf(model, model[id], &weights);
        const auto [place, isNew] = places.try_emplace(weights, groups.size());
        (isNew ? groups.emplace_back() : groups[place->second]).push_back(id);
    }
    return groups;
}

std::string whyNothingIsSaved(const Model& model, const std::vector<NodeId>& group, Precision precision) {
    const std::set<NodeId> members(std::from_range, group);
    ValueId weights;
    std::map<std::pair<bool, bool>, std::int64_t> bytesOfForms;
    std::set<NodeId> turns;
    for (const NodeId id : group) {
        const Node& node = model[id];
        const Matrix read = *weightsOf(model, node, &weights);
        const Matrix scaled = isProduct(node) ? read.transposed() : read;
        const std::int64_t blocks = (scaled.width() + int4Block - 1) / int4Block;
        bytesOfForms[{read.isTransposed, isProduct(node)}] =
            scaled.rows() * (precision == Precision::Int4 ? blocks * (int4Block / 2 + 4) : scaled.width() + 4);
        if (isProduct(node) && node.input(1) != weights)
            turns.insert(model[node.input(1)].producer);
    }
    std::vector<Use> readers = model.usesOf(weights);
    for (const NodeId turn : turns)
        readers.append_range(model.usesOf(model[turn].output(0)));
    for (const Use use : readers)
        if (!members.contains(use.node) && !turns.contains(use.node))
            return formatted("{} reads its weights in float32, so the file would hold them twice",
                             quote(model.label(use.node)));
    const std::int64_t bytes = std::ranges::fold_left(bytesOfForms | std::views::values, 0Z, std::plus());
    return bytes < 4 * model[weights].stored->count() ? ""
                                                      : "its codes and scales would take more room than its weights";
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
    for (Quantiser quantiser(transaction, nodes, how); const NodeId id : nodes)
        if (transaction.model()[id].is("Conv"))
            quantiser.quantiseConvolution(id);
        else
            quantiser.quantise(id);
}

} // namespace fuselens
