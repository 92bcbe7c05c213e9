// int8: weights become codes with one scale for each channel. The input of a product is quantized at run time. A
// convolution gets QuantizeLinear and DequantizeLinear around it, with ranges that are calibrated on real inputs.
#include "core/fuse/registry.h"
#include "core/model/transaction/names.h"
#include "core/run/loaded_model.h"
#include "core/shrink/forms/integer_precision.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

/// Without VNNI, products with uint8 are summed in pairs in 16 bits, which larger weights would saturate.
constexpr int maxProductCode = 64;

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

/// The input and the result of a convolution, which need ranges. The result is taken after a following Relu or Clip.
std::vector<ValueId> calibratedValuesOf(const Model& model, const Node& convolution) {
    const ValueId result = convolution.output(0);
    const Node* reader = model.usesOf(result).size() == 1 && model[result].outputCount == 0
                             ? &model[model.usesOf(result).front().node]
                             : nullptr;
    return {convolution.input(0),
            reader && reader->graph == convolution.graph && (reader->is("Relu") || reader->is("Clip"))
                ? reader->output(0)
                : result};
}

/// The ranges that the convolutions of the main graph need, where those are finite.
Ranges calibrate(const Model& model, const RunSettings& samples) {
    Ranges ranges;
    for (const NodeId id : model.nodes())
        if (model[id].is("Conv") && model[id].graph == Model::mainGraph)
            for (const ValueId value : calibratedValuesOf(model, model[id]))
                if (value && model[value].facts.type == ElementType::Float32)
                    ranges[value] = {HUGE_VAL, -HUGE_VAL};
    // The model itself reduces each value, so that no large tensor leaves the runtime.
    Transaction trial = Transaction::trialOn(model);
    std::vector<std::string> probes;
    for (const ValueId value : std::views::keys(ranges))
        for (const char* op : {"ReduceMin", "ReduceMax"})
            trial.addNode({.op = op, .inputs = {value}, .graph = Model::mainGraph, .opset = model.requiredOpset()},
                          {probes.emplace_back(freeName(trial.model(), formatted("range {}", probes.size())))});
    const LoadedModel loaded(trial.model(), samples, probes);
    for (const auto [index, feed] : std::views::enumerate(samples.inputs)) {
        const Outputs outputs = loaded.run(feed, samples.progress.as("Calibrating", index, samples.inputs.size()));
        auto next = outputs.end() - std::ssize(probes);
        for (auto& [lowest, highest] : std::views::values(ranges)) {
            lowest = std::min(lowest, (next++)->numbers().at(0));
            highest = std::max(highest, (next++)->numbers().at(0));
        }
    }
    std::erase_if(ranges, [](const auto& entry) { return !std::isfinite(entry.second[1] - entry.second[0]); });
    return ranges;
}

class Int8Quantizer : public WeightQuantizer {
public:
    Int8Quantizer(Transaction& transaction, const Quantization& how) : WeightQuantizer(transaction, how) {
        for (const NodeId id : how.nodes)
            if (model[id].is("Conv"))
                for (const ValueId value : calibratedValuesOf(model, model[id]))
                    convolutionsAt_[value].push_back(id);
    }

    /// Adds QDQ pairs. ONNX Runtime picks an integer kernel for any operator between such pairs, even an Add or a pool.
    void quantizeConvolution(NodeId id) {
        const Node node = before[id];
        const std::vector<ValueId> stored = storedFor(node);
        const ValueId zeros = constant(node.input(1), "_zero",
                                       Tensor::of(ElementType::Int8, model[stored[1]].stored->dims,
                                                  std::vector<double>(model[stored[1]].stored->count())));
        const ValueId weights = add(conversion("DequantizeLinear", {stored[0], stored[1], zeros}, {{"axis", 0}}),
                                    node.input(1), "_restored");
        transaction.setInput({id, 1}, switched({id}, weights, node.input(1)));
        for (const ValueId value : calibratedValuesOf(before, node))
            if (before[value].outputCount == 0 && !before[value].stored && calibrated_.insert(value).second)
                insertQdqPair(value);
    }

protected:
    std::vector<ValueId> store(const Matrix& weights, const Node& node) override {
        auto [codes, scales] = asInt8(weights, !isProduct(node), node.is("Gather") ? 127 : maxProductCode,
                                      node.is("Conv") ? leastScalesOf(node.input(1)) : std::vector<double>());
        if (!isProduct(node))
            codes = codes->reshaped(weights.stored->dims);
        if (node.is("Gather"))
            scales = scales->reshaped({weights.rows(), 1});
        const ValueId source = node.input(node.is("Gather") ? 0 : 1);
        return {constant(source, "_codes", codes), constant(source, "_scales", scales)};
    }

    /// The codes, scale and zero point of the node's input, which all products of that value share.
    std::vector<ValueId> inputsOfProduct(const Node& node) override {
        const ValueId x = node.input(0);
        std::vector<ValueId>& results = dynamicCodes_[x];
        const auto name = [&](const char* ending) { return freeName(model, model[x].name + ending); };
        if (results.empty())
            results = model[transaction.addNode(
                                {.op = "DynamicQuantizeLinear", .inputs = {x}, .graph = Model::mainGraph, .opset = 11},
                                {name("_codes"), name("_scale"), name("_zero")})]
                          .outputs;
        return results;
    }

    ValueId lookUp(Formula& f, const Node& /*gather*/, const std::vector<ValueId>& extras) const override {
        return f("Mul",
                 {f.cast(f("Gather", {extras[0], f.in(1)}), ElementType::Float32), f("Gather", {extras[1], f.in(1)})});
    }

    ValueId multiply(Formula& f, const Node& product, const std::vector<ValueId>& extras) const override {
        const ValueId weightScales = extras[1];
        const ValueId inputScale = extras[3];
        const ValueId sums =
            f("MatMulInteger", {extras[2], extras[0], extras[4], f.constant(Tensor::of(ElementType::Int8, {}, {0}))});
        const ValueId floats = f.cast(sums, ElementType::Float32);
        return isBroadcastByAdd(before, product.output(0)) ? f("Mul", {f("Mul", {floats, inputScale}), weightScales})
                                                           : f("Mul", {floats, f("Mul", {inputScale, weightScales})});
    }

    ValueId add(Node node, ValueId like, const char* ending) {
        return addMainNode(transaction, std::move(node), model[like].name + ending);
    }

    /// Makes a QuantizeLinear or DequantizeLinear, in ONNX Runtime's domain if that lacks the standard's at this opset.
    Node conversion(const char* op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {}) const {
        Node node{.op = op,
                  .inputs = std::move(inputs),
                  .attributes = std::move(attributes),
                  .opset = std::max(13, model.requiredOpset())};
        if (Registry::builtIn()->target(Target::cpu)->lackOf(model.operatorOf(node), node, {}))
            node.domain = microsoftDomain;
        else
            node.opset = 13;
        return node;
    }

    /// Returns `quantized`. In a trial, returns a value that is `quantized` only if one of the nodes is switched on.
    ValueId switched(const std::vector<NodeId>& nodes, ValueId quantized, ValueId exact) {
        if (how.switches.empty())
            return quantized;
        ValueId result = exact;
        for (const NodeId id : nodes)
            result = add({.op = "Where", .inputs = {how.switches.at(id), quantized, result}}, exact, "_trial");
        return result;
    }

    /// A value's range, widened to include 0. A MaxPool stays in integers only with the same range as its input.
    std::array<double, 2> rangeOf(ValueId value) const {
        const Node* pool = before.producerOf(value);
        const auto [lowest, highest] =
            how.ranges.at(pool && pool->is("MaxPool") && how.ranges.contains(pool->input(0)) ? pool->input(0) : value);
        return {std::min(lowest, 0.0), std::max(highest, 0.0)};
    }

    double scaleOf(ValueId value) const {
        const auto [lowest, highest] = rangeOf(value);
        return highest - lowest > 1e-20 ? (highest - lowest) / 255 : 1e-6;
    }

    /// The smallest safe scale of each filter. The runtime rounds a bias to int32 in steps of input scale × filter
    /// scale, so with a smaller scale the bias of a filter that is almost zero would overflow.
    std::vector<double> leastScalesOf(ValueId weights) const {
        std::vector<double> least(before[weights].stored->dims.front());
        for (const Use use : before.usesOf(weights))
            if (const Node& reader = before[use.node];
                reader.is("Conv") && reader.input(2) && how.ranges.contains(reader.input(0)))
                if (const TensorPtr bias = before[reader.input(2)].facts.constant; bias && bias->isReadable())
                    for (auto [scale, number] : std::views::zip(least, bias->numbers()))
                        scale = std::max(scale, std::abs(number) / scaleOf(reader.input(0)) / 0x1p30);
        return least;
    }

    void insertQdqPair(ValueId value) {
        const double lowest = rangeOf(value)[0];
        const double scale = scaleOf(value);
        const std::vector settings{
            constant(value, "_scale", Tensor::of(ElementType::Float32, {}, {scale})),
            constant(value, "_zero", Tensor::of(ElementType::UInt8, {}, {std::round(-lowest / scale)}))};
        const std::vector<Use> readers = model.usesOf(value);
        const ValueId codes = add(conversion("QuantizeLinear", {value, settings[0], settings[1]}), value, "_codes");
        const ValueId restored =
            switched(convolutionsAt_.at(value),
                     add(conversion("DequantizeLinear", {codes, settings[0], settings[1]}), value, "_restored"), value);
        for (const Use use : readers)
            transaction.setInput(use, restored);
    }

    std::map<ValueId, std::vector<ValueId>> dynamicCodes_;
    std::set<ValueId> calibrated_;
    /// For each value, the convolutions that need it quantized.
    std::map<ValueId, std::vector<NodeId>> convolutionsAt_;
};

class Int8Precision : public IntegerPrecision {
public:
    Int8Precision()
        : IntegerPrecision({.name = "int8", .bits = 8, .kernel = Node{.op = "MatMulInteger", .opset = 13}}) {}

    bool needsCalibration(const Model& model) const override {
        return std::ranges::any_of(model.nodes(), [&](NodeId id) { return model[id].is("Conv"); });
    }

    Ranges measure(const Model& model, const RunSettings& samples, bool areReal) const override {
        return areReal && needsCalibration(model) ? calibrate(model, samples) : Ranges();
    }

    std::vector<ValueId> calibratedFor(const Model& model, const Node& node) const override {
        return node.is("Conv") ? calibratedValuesOf(model, node) : std::vector<ValueId>();
    }

private:
    bool takes(const Model& model, const Node& node, const Matrix& weights, const Ranges& ranges) const override {
        // A table with short rows holds settings and not embeddings, and its scales would take what is saved.
        return (!node.is("Gather") || weights.width() >= 16) &&
               std::ranges::all_of(calibratedFor(model, node), [&](ValueId id) { return ranges.contains(id); });
    }

    std::int64_t bytesOfRow(std::int64_t width) const override { return width + 4; }

    void rewrite(Transaction& transaction, const Quantization& how) const override {
        for (Int8Quantizer quantizer(transaction, how); const NodeId id : how.nodes)
            if (transaction.model()[id].is("Conv"))
                quantizer.quantizeConvolution(id);
            else
                quantizer.quantize(id);
    }
};

const BuiltIn<const Precision*> int8Precision(Precision::instance<Int8Precision>);

} // namespace
} // namespace fuselens
