// Lets a RotaryEmbedding that is already one node do the cutting and the splitting into heads that surround it.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/rotation.h"

namespace fuselens::fusions {
namespace {

/// Puts the heads of B×N×S×H side by side.
Arrangement headsSideBySide(const Shape& heads) {
    return {heads, {0, 2, 1, 3}, {heads[0], heads[2], heads[1] * heads[3]}};
}

/// The value that was split into these heads, if nothing else needs them split.
std::optional<View> beforeSplit(const Site& site, const Pattern& heads) {
    const std::vector<View> views = site.views(heads);
    const View* view = sourceArranged(site.model, views, headsSideBySide(site.shape(heads)));
    return view && !isReadOnlyHere(site, site[heads], true) ? std::optional(*view) : std::nullopt;
}

const BuiltIn<Fusion> rotaryLayoutFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern cos = value("cos");
    const Pattern sin = value("sin");
    const Pattern positions = value("positions");
    const Pattern node = suchThat(oneOf({op("RotaryEmbedding", {x, cos, sin, optional(positions)}),
                                         msOp("RotaryEmbedding", {x, positions, cos, sin})}),
                                  [=](const Site& site, ValueId) {
                                      return site.facts(x).rank() == 4 && site.shape(x)[1].value() &&
                                             site.shape(x)[3].value() && !mayBeEmpty(site.shape(x));
                                  });
    const Pattern whole = value("whole");
    const Pattern rest = partOf(whole);
    const Pattern partly = suchThat(op("Concat", {node, rest}), [=](const Site& site, ValueId) {
        return site.node(node).integer("rotary_embedding_dim", 0) == 0 && !isReadOnlyHere(site, site[node], true) &&
               isFrontOf(site, site[x], site[whole], site[rest]);
    });
    return {.name = "rotary-layout",
            .phase = Phase::Blocks,
            .formula = "a RotaryEmbedding of heads that were just split, or of the start of each head",
            .becomes = "RotaryEmbedding of whole heads, side by side",
            .pattern = oneOf({partly, wherePossible(node, [=](const Site& site) { return beforeSplit(site, x); })}),
            .replacement = [=](Rewrite& r) {
                const Shape& shape = r.shape(r.has(partly) ? whole : x);
                const auto unsplit = r.has(partly) ? std::nullopt : beforeSplit(r, x);
                Sketch sketch = Sketch::of(r.node(node));
                sketch.inputs.front() = unsplit ? r.sourceOf(*unsplit, headsSideBySide(shape).shape) : whole;
                sketch.set({"num_heads", *shape[1].value()});
                if (r.has(partly)) {
                    sketch.set({"rotary_embedding_dim", *r.shape(x)[3].value()});
                    r.premises.push_back(r.nodeId(x));
                }
                const Operand out = r.makeNode(sketch.node, sketch.inputs);
                r.rebuildShapeReaders();
                const Integers swap{0, 2, 1, 3};
                return unsplit ? r.arranged(out, {permuted(shape, swap), swap, shape}) : out;
            }};
});

} // namespace
} // namespace fuselens::fusions
