// Forms for any operator: the file holds the weights in fewer bits, and plain arithmetic restores them. A runtime does
// that once as it loads, so the layer is as fast as before and takes as much memory. A table is restored only where it
// is looked up.
#include "core/shrink/forms/form.h"
#include "core/shrink/rounding/halves.h"

namespace fuselens {
namespace {

void writeRestored(LayerWriter& writer) {
    const RoundedLayer& rounded = writer.rounded;
    std::vector stored{writer.constant("_codes", rounded.grid.block > 0 ? writer.blocksOfCodes(rounded.grid.block / 2)
                                                                        : rounded.codes),
                       writer.constant("_scales", writer.scales())};
    if (rounded.grid.hasZeroPoints)
        stored.push_back(writer.constant("_zeros", rounded.zeroPoints));
    if (!writer.layer.has(Layer::Role::Product) && hasOnlyProductsAndLookUps(writer.model, writer.layer))
        writer.replaceLookUps(stored, writer.gatherAndRestore());
    else
        writer.replaceWeights(
            stored, [&](Formula& f, const std::vector<ValueId>& parts) { return writer.restoreRows(f, parts); });
}

void writeHalved(LayerWriter& writer) {
    const ValueId half = writer.constant("_float16", asFloat16(writer.layer.stored));
    writer.redirectWeightsTo(writer.add(castOf(half, ElementType::Float32), "_restored"));
}

const BuiltIn<Form> weightsOnlyForms([] {
    return std::vector<Form>{
        {.name = "int4-weights",
         .tier = Form::Tier::Int4,
         .rank = 3,
         .grid = {.bits = 4, .block = 32, .hasZeroPoints = true},
         .write = eachAlone<writeRestored>},
        {.name = "int8-weights",
         .tier = Form::Tier::Int8Weights,
         .grid = {.reach = 127},
         .write = eachAlone<writeRestored>},
        {.name = "float16-weights",
         .tier = Form::Tier::Float16Weights,
         .grid = {.bits = 16},
         .takes = [](const Model& /*model*/, const Layer& layer) { return layer.stored->type == ElementType::Float32; },
         .write = eachAlone<writeHalved>}};
});

} // namespace
} // namespace fuselens
