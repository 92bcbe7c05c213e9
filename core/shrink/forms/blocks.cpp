// Products on weights in blocks, each with a scale of its own. The kernel rounds its input in blocks too, so a few
// large channels spoil less than in the other integer forms. The operators are ONNX Runtime's own.
#include "core/shrink/forms/form.h"

#include <algorithm>

namespace fuselens {
namespace {

ValueId blockNode(Formula& f, const char* op, std::vector<ValueId> inputs, std::vector<Attribute> attributes,
                  const Grid& grid) {
    attributes.append_range(std::vector<Attribute>{{"bits", grid.bits}, {"block_size", grid.block}});
    return f
        .add({.op = op,
              .domain = std::string(microsoftDomain),
              .inputs = std::move(inputs),
              .attributes = std::move(attributes),
              .opset = f.node.opset},
             1)
        .front();
}

void writeBlocks(LayerWriter& writer) {
    const Layer& layer = writer.layer;
    const Grid& grid = writer.rounded.grid;
    const TensorPtr codes = writer.blocksOfCodes();
    const TensorPtr scales = writer.scales();
    // ONNX Runtime packs constant codes as it loads, and then gives wrong results if the scales are computed, as they
    // are with its optimisations off. So if the scales need a Cast, the codes are stored as rows and need a Reshape.
    const bool isInRows = layer.has(Layer::Role::Table) || std::ranges::any_of(layer.nodes(), [&](NodeId id) {
                              return writer.model[writer.model[id].input(1)].facts.type != scales->type;
                          });
    std::vector stored{
        writer.constant("_codes", isInRows ? codes->reshaped({layer.rows(), codes->count() / layer.rows()}) : codes),
        writer.constant("_scales", scales)};
    if (grid.hasZeroPoints)
        stored.push_back(writer.constant("_zeros", packedInPairs(writer.rounded.zeroPoints)));

    writer.replaceLookUps(stored, [&](Formula& f, const std::vector<ValueId>& parts) {
        if (grid.bits == 8)
            return writer.gatherAndRestore()(f, {f.reshape(parts[0], codes->dims), parts[1]});
        return blockNode(f, "GatherBlockQuantized",
                         {parts[0], f.in(1), f.cast(parts[1], f.facts(f.in(0)).type), parts[2]},
                         {{"gather_axis", 0}, {"quantize_axis", 1}}, grid);
    });
    writer.replaceProducts(stored, [&](Formula& f, std::vector<ValueId> parts) {
        parts[0] = isInRows ? f.reshape(parts[0], codes->dims) : parts[0];
        parts[1] = f.cast(parts[1], f.facts(f.in(1)).type);
        parts.insert(parts.begin(), f.in(0));
        // At this level of accuracy the kernel multiplies in int8, which is what makes it fast.
        return blockNode(f, "MatMulNBits", parts, {{"K", layer.width}, {"N", layer.rows()}, {"accuracy_level", 4}},
                         grid);
    });
}

template <std::int64_t Block>
bool takesFourBits(const Model& model, const Layer& layer) {
    return hasOnlyProductsAndLookUps(model, layer) && (!layer.has(Layer::Role::Table) || layer.width % Block == 0);
}

/// A lookup misreads the zero points, of which two share a byte, unless a row has an even number of blocks.
Grid withEvenBlocks(Grid grid, const Layer& layer) {
    if (layer.has(Layer::Role::Table) && grid.blocksIn(layer.width) % 2 != 0)
        grid.block /= 2;
    return grid;
}

template <std::int64_t Block>
Form fourBitForm(const char* name, Form::Tier tier) {
    return {.name = name,
            .tier = tier,
            .grid = {.bits = 4, .block = Block, .hasZeroPoints = true, .input = Grid::Input::InBlocks},
            .smooths = true,
            .time = 0.7,
            .slowAs = "blocks",
            .takes = takesFourBits<Block>,
            .write = eachAlone<writeBlocks>,
            .adaptGrid = withEvenBlocks};
}

const BuiltIn<Form> blockForms([] {
    return std::vector{fourBitForm<64>("int4-coarse", Form::Tier::CoarseInt4),
                       fourBitForm<32>("int4", Form::Tier::Int4),
                       Form{.name = "int8-blocks",
                            .tier = Form::Tier::Int8Blocks,
                            .grid = {.block = 32, .input = Grid::Input::InBlocks},
                            .smooths = true,
                            .time = 0.75,
                            .slowAs = "blocks",
                            .takes = hasProducts,
                            .write = eachAlone<writeBlocks>}};
});

} // namespace
} // namespace fuselens
