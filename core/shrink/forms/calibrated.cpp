// Products and convolutions between QuantizeLinear and DequantizeLinear, with ranges from samples. The nodes stay as
// they are, and the runtime picks an integer kernel when it sees such pairs around one. Each has its own idea of where
// the pairs belong and which type they have, so there are three forms.
#include "core/model/transaction/names.h"
#include "core/shrink/forms/form.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

bool takesCalibration(const Model& model, const Layer& layer) {
    const auto isPlain = [&](NodeId id) {
        return model[id].graph == Model::mainGraph && model[model[id].input(1)].facts.type == ElementType::Float32;
    };
    return (layer.hasOnly({Layer::Role::Product}) || layer.hasOnly({Layer::Role::Convolution})) &&
           std::ranges::all_of(layer.nodes(), isPlain);
}

class PairWriter {
public:
    explicit PairWriter(std::span<LayerWriter> layers)
        : transaction_(layers.front().transaction), model_(transaction_.model()),
          isSymmetric_(layers.front().rounded.grid.input == Grid::Input::CalibratedSymmetric) {
        for (const LayerWriter& writer : layers) {
            restoreWeights(writer);
            for (const NodeId id : writer.layer.nodes()) {
                lowered_.insert(id);
                const auto [input, result] = calibratedValuesOf(model_, model_[id]);
                ranges_[input] =
                    writer.rounded.gains.empty() ? writer.rounded.ranges.at(input) : writer.rounded.smoothedRange;
                if (writer.rounded.grid.roundsResult) {
                    ranges_[result] = writer.rounded.ranges.at(result);
                    results_.insert(result);
                }
            }
        }
    }

    void insertPairs() {
        std::map<ValueId, ValueRange> wanted = ranges_;
        // A MaxPool stays in integers only with the same range as its input.
        for (auto& [value, range] : wanted)
            if (const Node* pool = model_.producerOf(value);
                pool && pool->is("MaxPool") && ranges_.contains(pool->input(0)))
                range = ranges_.at(pool->input(0));
        for (const auto& [value, range] : wanted)
            if (!model_[value].stored && !model_.usesOf(value).empty())
                insertPair(value, range);
    }

private:
    void restoreWeights(const LayerWriter& writer) {
        const std::int64_t rows = writer.layer.rows();
        const ValueId scales = writer.constant("_scales", writer.scales()->reshaped({rows}));
        const ValueId zeros =
            writer.constant("_zero", Tensor::of(ElementType::Int8, {rows}, std::vector<double>(rows)));
        std::map<bool, ValueId> restored;
        for (const auto [id, role] : writer.layer.readers) {
            const Node node = model_[id];
            const bool isTransposed = role == Layer::Role::Product && node.integer("transB", 0) == 0;
            if (!restored.contains(isTransposed)) {
                const ValueId codes = writer.constant(
                    "_codes", writer.signedCodes(isTransposed)->reshaped(*model_[node.input(1)].facts.sizes()));
                const Attribute axis{"axis", isTransposed ? 1 : 0};
                restored[isTransposed] =
                    writer.add(conversionNode(model_, "DequantizeLinear", {codes, scales, zeros}, {axis}), "_restored");
            }
            transaction_.setInput({id, 1}, restored[isTransposed]);
        }
    }

    void insertPair(ValueId value, const ValueRange& range) {
        const std::string name = model_[value].name;
        const auto scalar = [&](const char* ending, ElementType type, double number) {
            return transaction_.addConstant(freeName(model_, name + ending), Tensor::of(type, {}, {number}));
        };
        const double step = stepOver(range, isSymmetric_);
        const ValueId scale = scalar("_scale", ElementType::Float32, step);
        const ValueId zero = isSymmetric_ ? scalar("_zero", ElementType::Int8, 0)
                                          : scalar("_zero", ElementType::UInt8, std::round(-range[0] / step));
        const std::vector<Use> readers = model_.usesOf(value);
        const ValueId codes =
            addNamedNode(transaction_, conversionNode(model_, "QuantizeLinear", {value, scale, zero}), name + "_codes");
        const ValueId restored = addNamedNode(
            transaction_, conversionNode(model_, "DequantizeLinear", {codes, scale, zero}), name + "_restored");
        ValueId shielded;
        for (const Use use : readers) {
            if (lowered_.contains(use.node) || weightInputsOf(model_[use.node]).empty()) {
                transaction_.setInput(use, restored);
            } else if (results_.contains(value)) {
                // ONNX Runtime would round the weights of a float layer that lies between two pairs, and coarsely.
                // This Max changes no number, and hides the pair from it.
                const double lowest = std::numeric_limits<float>::lowest();
                if (!shielded)
                    shielded = addNamedNode(transaction_,
                                            {.op = "Max",
                                             .inputs = {restored, scalar("_lowest", ElementType::Float32, lowest)},
                                             .opset = 8},
                                            name + "_float32");
                transaction_.setInput(use, shielded);
            }
        }
    }

    Transaction& transaction_;
    const Model& model_;
    bool isSymmetric_;
    std::set<NodeId> lowered_;
    std::map<ValueId, ValueRange> ranges_;
    /// A kernel gives these in integers, so all their readers must take them from the pair.
    std::set<ValueId> results_;
};

Form calibratedForm(const char* name, int rank, Grid::Input input, bool roundsResult, const char* slowAs) {
    return {.name = name,
            .tier = Form::Tier::FastInt8,
            .rank = rank,
            .grid = {.reach = Grid::safeReach, .input = input, .roundsResult = roundsResult},
            .smooths = true,
            .time = 0.4,
            .slowAs = slowAs,
            .takes = takesCalibration,
            .write = [](std::span<LayerWriter> layers) { PairWriter(layers).insertPairs(); }};
}

const BuiltIn<Form> calibratedForms([] {
    using enum Grid::Input;
    return std::vector{calibratedForm("int8-inputs", 1, Calibrated, /*roundsResult=*/false, "int8_inputs"),
                       calibratedForm("int8-symmetric", 2, CalibratedSymmetric, /*roundsResult=*/false, "int8_inputs"),
                       calibratedForm("int8-qdq", 3, Calibrated, /*roundsResult=*/true, "int8_inputs_and_results")};
});

} // namespace
} // namespace fuselens
