// Weights behind a DequantizeLinear, and nothing else changed. That is the standard's way to store weights in few bits,
// and TensorRT's only one. Runtimes that know the pattern multiply without restoring all weights first.
#include "core/shrink/forms/form.h"

#include <algorithm>

namespace fuselens {
namespace {

/// Rows × columns of codes from 0 to 15, or from -8 to 7, as a tensor of 4 bits. The number of elements is even.
TensorPtr inFourBits(const TensorPtr& codes, bool isSigned) {
    constexpr int uint4 = 21;
    const TensorPtr packed = packedInPairs(codes->reshaped({1, codes->count()}));
    return std::make_shared<Tensor>(static_cast<ElementType>(uint4 + (isSigned ? 1 : 0)), codes->dims, packed->data,
                                    packed->generation);
}

void writeDequantizedBlocks(LayerWriter& writer) {
    const RoundedLayer& rounded = writer.rounded;
    const bool isSigned = !rounded.grid.hasZeroPoints;
    std::vector stored{
        writer.constant("_codes",
                        inFourBits(isSigned ? writer.signedCodes(true) : transposedMatrix(rounded.codes), isSigned)),
        writer.constant("_scales", transposedMatrix(writer.scales()))};
    if (!isSigned)
        stored.push_back(writer.constant("_zeros", inFourBits(transposedMatrix(rounded.zeroPoints), false)));
    writer.replaceProducts(stored, [&](Formula& f, std::vector<ValueId> parts) {
        parts[1] = f.cast(parts[1], f.facts(f.in(1)).type);
        const Node restoring{.op = "DequantizeLinear",
                             .inputs = parts,
                             .attributes = {{"axis", 0}, {"block_size", rounded.grid.block}},
                             .opset = std::max(21, f.node.opset)};
        return f("MatMul", {f.in(0), f.add(restoring, 1).front()});
    });
}

void writeDequantizedRows(LayerWriter& writer) {
    const std::vector stored{writer.constant("_codes", writer.signedCodes(false)),
                             writer.constant("_scales", writer.scales()->reshaped({writer.layer.rows()}))};
    writer.replaceWeights(stored, [&](Formula& f, const std::vector<ValueId>& parts) {
        return f.add(conversionNode(writer.model, "DequantizeLinear", parts, {{"axis", 0}}), 1).front();
    });
}

/// In a body, ONNX Runtime's optimiser looks for the codes among the body's own constants, and fails to load the model.
template <std::int64_t Block>
bool takesDequantizedBlocks(const Model& model, const Layer& layer) {
    return layer.hasOnly({Layer::Role::Product}) && layer.width % Block == 0 &&
           std::ranges::all_of(layer.nodes(), [&](NodeId id) { return model[id].graph == Model::mainGraph; });
}

template <std::int64_t Block>
Form dequantizedBlocks(const char* name, int rank, bool hasZeroPoints) {
    return {.name = name,
            .tier = Form::Tier::Int4,
            .rank = rank,
            .grid = {.bits = 4, .block = Block, .hasZeroPoints = hasZeroPoints},
            .smooths = true,
            .time = 0.7,
            .slowAs = "dequantized_int4",
            .takes = takesDequantizedBlocks<Block>,
            .write = eachAlone<writeDequantizedBlocks>};
}

const BuiltIn<Form> dequantizedForms([] {
    return std::vector{dequantizedBlocks<32>("int4-dequantized", 1, /*hasZeroPoints=*/true),
                       dequantizedBlocks<64>("int4-symmetric", 2, /*hasZeroPoints=*/false),
                       Form{.name = "int8-dequantized",
                            .tier = Form::Tier::Int8Weights,
                            .rank = 1,
                            .grid = {.reach = 127},
                            .write = eachAlone<writeDequantizedRows>}};
});

} // namespace
} // namespace fuselens
