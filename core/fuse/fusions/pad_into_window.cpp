// Folds a Pad into the `pads` attribute of the convolution or pooling after it.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/schema.h"

#include <set>

namespace fuselens::fusions {
namespace {

/// The pads of a Pad for all axes, also where it lists only some. Empty if they are not known.
Integers padsOfAllAxes(const Model& model, const Node& pad, std::int64_t rank) {
    Integers given = listOf(model, pad, "pads").value_or(Integers());
    if (!pad.input(3))
        return given;
    const auto axes = model[pad.input(3)].facts.integers();
    if (!axes || given.size() != 2 * axes->size())
        return {};
    Integers all(2 * rank);
    std::set<std::int64_t> seen;
    for (const auto [index, written] : std::views::enumerate(*axes)) {
        const std::int64_t axis = written < 0 ? written + rank : written;
        if (axis < 0 || axis >= rank || !seen.insert(axis).second)
            return {};
        all[axis] = given[index];
        all[axis + rank] = given[index + axes->size()];
    }
    return all;
}

/// The window's own pads, plus those of the Pad.
std::expected<Integers, Objection> joinedPads(const Site& site, const Pattern& pad, const Pattern& transpose,
                                              const Pattern& window) {
    const Node& node = site.node(pad);
    const Shape shape = site.model[node.input(0)].facts.shape.value_or(Shape());
    const std::size_t rank = shape.size();
    const Integers given = padsOfAllAxes(site.model, node, std::ssize(shape));
    const auto order = site.has(transpose) ? permutationOf(site.node(transpose), rank)
                                           : Integers(std::from_range, std::views::iota(0Z, std::ssize(shape)));
    if (rank < 3 || given.size() != 2 * rank || !order)
        return std::unexpected(unknown(site[pad], "the pads of {} must be known for every axis", site.nodeName(pad)));
    auto pads = explicitPadding(site.node(window), 2 * (rank - 2));
    if (!pads)
        return std::unexpected(no(site.result, "{} chooses its own padding", site.nodeName(window)));
    for (const auto [index, size] : std::views::enumerate(given)) {
        const std::size_t axis = inverseOf(*order)[index % rank];
        if (size < 0 || (axis < 2 && size > 0))
            return std::unexpected(no(site[pad], "{} crops, or pads the batch or the channels", site.nodeName(pad)));
        if (size > 0 && !shape[index % rank].isAtLeast(1))
            return std::unexpected(
                unknown(site[pad], "axis {} may be empty before {}", index % rank, site.nodeName(pad)));
        if (axis >= 2)
            (*pads)[index / rank * (rank - 2) + axis - 2] += size;
    }
    return *pads;
}

/// Each window must touch the input. From opset 19 on, ONNX Runtime miscounts an average under uneven pads.
bool takesPads(const Node& pool, const Integers& pads) {
    const auto* kernel = pool.find<Integers>("kernel_shape");
    const auto* dilations = pool.find<Integers>("dilations");
    if (!kernel || 2 * kernel->size() != pads.size() || pool.integer("ceil_mode", 0) != 0 || pool.outputs.size() > 1 ||
        (dilations && !isDefaultAttribute(pool, {"dilations", *dilations})))
        return false;
    for (const auto [index, size] : std::views::enumerate(pads))
        if (size >= (*kernel)[index % kernel->size()] || (pool.is("AveragePool") && size != pads.front()))
            return false;
    return pool.is("MaxPool") || pool.integer("count_include_pad", 0) != 0 ||
           isDefaultAttribute(pool, {"pads", *explicitPadding(pool, 0)});
}

const BuiltIn<Fusion> padIntoWindowFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern pad = openOp("Pad", {x});
    const Pattern transpose = op("Transpose", {pad});
    const Pattern padded = oneOf({pad, transpose});
    const Pattern window = oneOf({openOp("Conv", {padded}), op("AveragePool", {padded}), op("MaxPool", {padded})});
    const auto pads = [=](const Site& site) { return joinedPads(site, pad, transpose, window); };
    const auto fillsAlike = [=](const Site& site) -> MaybeObjection {
        const Node& node = site.node(pad);
        const auto* mode = node.find<std::string>("mode");
        const auto fill = node.input(2) ? site.model[node.input(2)].facts.number() : node.real("value", 0);
        const Node* source = site.model.producerOf(site[x]);
        const bool takesMax = site.node(window).is("MaxPool");
        const bool isNeutral = takesMax ? fill == -INFINITY || (fill <= 0 && fill && source && source->is("Relu") &&
                                                                source->graph == node.graph)
                                        : fill == 0;
        if (isNeutral && (!mode || *mode == "constant"))
            return {};
        return no(site[pad], "{} must fill in {}", site.nodeName(pad), takesMax ? "−∞, or 0 after a Relu" : "zeros");
    };
    const auto poolsPlainly = [=](const Site& site) -> MaybeObjection {
        const Node& pool = site.node(window);
        if (pool.is("Conv") || takesPads(pool, *pads(site)))
            return {};
        return no(site.result, "{} would pool otherwise with this padding as its own", site.nodeName(window));
    };
    return {.name = "pad-into-window",
            .phase = Phase::Leftovers,
            .formula = "Pad before a Conv, AveragePool or MaxPool, perhaps with a Transpose between them",
            .becomes = "that node, with the padding as its own",
            .pattern = window,
            .where = {fillsAlike, succeeds(pads), poolsPlainly, isReadOnlyHere(pad), isReadOnlyHere(transpose)},
            .replacement = [=](Rewrite& r) {
                if (const Node* source = r.model.producerOf(r[x]);
                    source && source->is("Relu") && r.node(window).is("MaxPool"))
                    r.premises.push_back(r.nodeId(x));
                Sketch own = Sketch::of(r.node(window));
                own.inputs.front() = r.has(transpose) ? r.makeNode(Sketch::of(r.node(transpose)).node, {x}) : x;
                std::erase_if(own.node.attributes,
                              [](const Attribute& attribute) { return attribute.name == "auto_pad"; });
                own.set({"pads", *pads(r)});
                if (own.node.is("AveragePool"))
                    own.set({"count_include_pad", 1});
                return r.makeNode(own.node, own.inputs);
            }};
});

} // namespace
} // namespace fuselens::fusions
