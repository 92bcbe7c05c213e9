// The base classes of int8 and int4. Both store the weights of products (MatMul, Gemm) and tables (Gather), and int8
// those of convolutions too, as small integers called codes, with scales that turn them back into floats.
#pragma once

#include "core/model/operators/formula.h"
#include "core/shrink/forms/precision.h"
#include "core/shrink/forms/quantized_weights.h"

namespace fuselens {

/// The weights of a node that can be quantized, with a row for each entry of a table, filter of a convolution, or
/// feature that a product reads. `value` receives the stored value, which may lie behind a Transpose.
std::optional<Matrix> weightsOf(const Model& model, const Node& node, ValueId* value = nullptr);

/// Nodes that share their weights form one layer, since the file would otherwise hold both forms.
class IntegerPrecision : public Precision {
public:
    using Precision::Precision;

    std::vector<NodeId> candidatesIn(const Model& model, const Ranges& ranges) const override;
    std::vector<Layer> layersOf(const Model& model, const Quantization& how, const Keep& keep,
                                const Progress& progress) const override;
    double gainOf(const Model& model, const Layer& layer) const override;

private:
    virtual bool takes(const Model& model, const Node& node, const Matrix& weights, const Ranges& ranges) const = 0;
    /// The bytes that a row of `width` weights takes, including its scales.
    virtual std::int64_t bytesOfRow(std::int64_t width) const = 0;
    /// Why quantizing the layer would save no space, or "".
    std::string whyNothingIsSaved(const Model& model, const Layer& layer) const;
};

/// Rewrites the products and tables of one model. Each precision says how it stores weights and computes with them.
class WeightQuantizer {
public:
    WeightQuantizer(Transaction& transaction, const Quantization& how)
        : transaction(transaction), model(transaction.model()), how(how) {}
    virtual ~WeightQuantizer() = default;

    /// Rewrites a MatMul, a Gemm or a Gather.
    void quantize(NodeId id);

protected:
    /// Adds the codes, the scales and any zero points to the model as constants, and returns them.
    virtual std::vector<ValueId> store(const Matrix& weights, const Node& node) = 0;
    /// Further values that a product needs, besides those from `store`.
    virtual std::vector<ValueId> inputsOfProduct(const Node& /*node*/) { return {}; }
    // These two emit the quantized Gather and product. `extras` are the values from the two methods above, within `f`.
    virtual ValueId lookUp(Formula& f, const Node& gather, const std::vector<ValueId>& extras) const = 0;
    virtual ValueId multiply(Formula& f, const Node& product, const std::vector<ValueId>& extras) const = 0;

    /// Calls `store`, but only once for nodes that share their weights.
    std::vector<ValueId> storedFor(const Node& node);
    /// A new constant, named after `like`.
    ValueId constant(ValueId like, const char* ending, const TensorPtr& data);

    Transaction& transaction;
    const Model& model;
    /// The model before any node was quantized.
    const Model before = model;
    const Quantization& how;

private:
    std::map<std::tuple<const Tensor*, bool, bool>, std::vector<ValueId>> stored_;
};

/// Whether a node with weights is a MatMul or a Gemm.
inline bool isProduct(const Node& node) {
    return !node.is("Gather") && !node.is("Conv");
}

} // namespace fuselens
