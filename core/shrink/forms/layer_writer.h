// What the forms have in common when they rewrite a layer: its codes and scales as constants, and the replacement of
// its nodes by formulas.
#pragma once

#include "core/model/operators/formula.h"
#include "core/model/transaction/transaction.h"
#include "core/shrink/rounding/rounding.h"

namespace fuselens {

class LayerWriter {
public:
    /// Gives a formula's result. `parts` are the places of the values that were passed with it.
    using Emit = std::function<ValueId(Formula&, const std::vector<ValueId>& parts)>;

    LayerWriter(Transaction& transaction, const Layer& layer, RoundedLayer rounded, bool hasHalfScales)
        : transaction(transaction), model(transaction.model()), layer(layer), rounded(std::move(rounded)),
          hasHalfScales_(hasHalfScales) {}

    /// A new constant, or a node with one result, named after the weights.
    ValueId constant(const char* ending, const TensorPtr& data) const;
    ValueId add(Node node, const char* ending) const;

    /// The codes as uint8 rows × blocks × bytes, with padded blocks. Of two 4-bit codes, the low half of a byte holds
    /// the one that comes first, and the high half the one `partner` later.
    TensorPtr blocksOfCodes(std::int64_t partner = 1) const;
    /// The codes as int8, rows × width or else width × rows.
    TensorPtr signedCodes(bool isTransposed) const;
    /// Rows × blocks, in float16 if that was asked for and holds them.
    TensorPtr scales() const;

    /// Replaces each product by `emit`, which multiplies the formula's first input with the weights.
    void replaceProducts(const std::vector<ValueId>& parts, const Emit& emit) const;
    void replaceProduct(NodeId id, const std::vector<ValueId>& parts, const Emit& emit) const;
    /// Replaces each lookup by `emit`, which gives the rows at the formula's second input.
    void replaceLookUps(const std::vector<ValueId>& parts, const Emit& emit) const;
    /// Leaves the readers as they are, and computes their weights with `emit`, which gives rows × width.
    void replaceWeights(const std::vector<ValueId>& parts, const Emit& emit) const;
    /// Makes all that read the stored weights read this value.
    void redirectWeightsTo(ValueId value) const;

    /// Turns codes into floats with standard operators. `parts` are the codes, the scales and any zero points, of all
    /// rows or of some. Blocks come from `blocksOfCodes` with half a block as the partner.
    ValueId restoreRows(Formula& f, const std::vector<ValueId>& parts) const;
    /// An Emit for lookups that gathers the parts and restores them.
    Emit gatherAndRestore() const;

    Transaction& transaction;
    const Model& model;
    const Layer& layer;
    RoundedLayer rounded;

private:
    void replace(NodeId id, const std::vector<ValueId>& parts, const Emit& emit) const;

    bool hasHalfScales_;
};

/// The matrix with its rows as columns. Its elements are whole bytes.
TensorPtr transposedMatrix(const TensorPtr& matrix);
/// Packs the elements of a matrix of uint8 two in a byte, the first in the low half. Rows are padded to whole bytes.
TensorPtr packedInPairs(const TensorPtr& matrix);

Node castOf(ValueId value, ElementType type);

/// Makes a QuantizeLinear or DequantizeLinear, in ONNX Runtime's domain if that lacks the standard's at this opset.
Node conversionNode(const Model& model, const char* op, std::vector<ValueId> inputs,
                    std::vector<Attribute> attributes = {});

/// Adds a node and returns its one result, which is called `name`, with a suffix if that is taken.
ValueId addNamedNode(Transaction& transaction, Node node, const std::string& name, GraphId graph = Model::mainGraph);

} // namespace fuselens
