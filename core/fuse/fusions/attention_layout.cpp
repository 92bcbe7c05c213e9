// Lets a node of the standard Attention do the splitting, repeating, joining and merging of heads that surround it.
#include "core/fuse/fusions/parts/attention_block.h"
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/standard_attention.h"

namespace fuselens::fusions {
namespace {

/// Operands of rank 3 pay if at most one of them needs a new Transpose, since the result loses one. In float16, ONNX
/// Runtime 1.24 garbles shared heads of that rank unless there is a cache.
bool isBetterMerged(const Site& site, const StandardAttention& attention) {
    const StandardAttention::Layout layout = *attention.layout(site, true);
    return attention.countMerged(site, layout) >= 2 &&
           (site.facts(attention.q).type != ElementType::Float16 || layout.sharing() == 1 || layout.cache);
}

Operand relaidAttention(Rewrite& r, const StandardAttention& attention) {
    const bool isMerged = r.has(attention.merged);
    const StandardAttention::Layout layout = *attention.layout(r, isMerged);
    const std::int64_t keyHeads = layout.keyHeads / layout.repeats;
    Sketch sketch = Sketch::of(r.node(attention.node));
    std::ranges::copy(attention.operands(r, layout, isMerged), sketch.inputs.begin());
    std::erase_if(sketch.node.attributes, [](const Attribute& own) { return own.name.ends_with("num_heads"); });
    if (isMerged) {
        sketch.set({"q_num_heads", layout.heads.count});
        sketch.set({"kv_num_heads", keyHeads});
    }
    if (layout.cache) {
        sketch.inputs.resize(4);
        sketch.inputs.insert(sketch.inputs.end(), {layout.cache->keys.past, layout.cache->values.past});
    }
    // ONNX Runtime 1.23.0 pairs shared key heads with the wrong queries, and does not load opset 24.
    if (layout.repeats > 1 && keyHeads > 1)
        sketch.node.opset = std::max(sketch.node.opset, 24);
    const Operand out = r.makeNode(sketch.node, sketch.inputs);
    if (layout.cache)
        addPresentOutputs(r, *layout.cache, sketch.inputs[1]);
    r.rebuildShapeReaders();
    return isMerged ? r.reshaped(out, r.shape(attention.merged)) : out;
}

const BuiltIn<Fusion> attentionLayoutFusion([] -> Fusion {
    const StandardAttention attention;
    const auto losesTransposes = [=](const Site& site, ValueId id) {
        return attention.mergesHeads(site, id) && isBetterMerged(site, attention);
    };
    const auto losesRepeats = [=](const Site& site, ValueId) {
        const auto layout = attention.layout(site, false);
        return layout && layout->repeats > 1;
    };
    return {.name = "attention-layout",
            .phase = Phase::Blocks,
            .formula = "the standard Attention, with its split into heads, repeated key heads, cache and merge",
            .becomes = "Attention alone",
            .pattern = oneOf({suchThat(attention.merged, losesTransposes), suchThat(attention.node, losesRepeats)}),
            .replacement = [=](Rewrite& r) { return relaidAttention(r, attention); }};
});

} // namespace
} // namespace fuselens::fusions
