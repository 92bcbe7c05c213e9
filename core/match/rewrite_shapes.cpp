// The part of Rewrite that makes shapes and changes them.

#include "core/match/rewrite.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// A size as a multiple of one of a source's.
struct Reading {
    std::size_t source = 0;
    std::int64_t axis = 0;
    std::int64_t factor = 1;
};

std::optional<Reading> readingOf(const Dim& size, const std::vector<Shape>& sources) {
    std::optional<Reading> best;
    for (const auto& [source, shape] : std::views::enumerate(sources))
        for (const auto [axis, own] : std::views::enumerate(shape))
            if (const auto factor = exactQuotient(size, own).and_then(&Dim::value);
                factor && (!best || *factor < best->factor))
                best = {static_cast<std::size_t>(source), axis, *factor};
    return best;
}

/// The values before `value` that are still there when `removed` has gone.
std::vector<Operand> survivorsBefore(const Model& model, ValueId value, const std::set<NodeId>& removed) {
    std::vector<Operand> survivors;
    std::set<ValueId> seen{ValueId()};
    for (std::vector<ValueId> open{value}; !open.empty();) {
        const ValueId id = open.back();
        open.pop_back();
        if (!seen.insert(id).second || model[id].facts.elements)
            continue;
        if (removed.contains(model[id].producer))
            open.append_range(model.producerOf(id)->inputs | std::views::reverse);
        else
            survivors.emplace_back(id);
    }
    return survivors;
}

} // namespace

std::optional<Operand> Rewrite::sizes(const Shape& shape, const std::vector<Operand>& sources) {
    std::vector<Shape> shapes;
    for (const Operand& source : sources)
        shapes.push_back(factsOf(source).shape.value_or(Shape()));
    if (!std::ranges::all_of(shape, [&](const Dim& size) { return size.value() || readingOf(size, shapes); }))
        return {};

    std::map<std::size_t, Operand> measured;
    std::vector<Operand> parts;
    for (const auto run :
         shape | std::views::chunk_by([](const Dim& a, const Dim& b) { return a.value() && b.value(); })) {
        if (const auto numbers = Facts{.shape = Shape(std::from_range, run)}.sizes()) {
            parts.push_back(constant(Tensor::of(*numbers)));
            continue;
        }
        const auto [source, axis, factor] = *readingOf(run.front(), shapes);
        if (!measured.contains(source))
            measured[source] = make("Shape", {sources[source]});
        parts.push_back(make("Gather", {measured[source], constant(Tensor::of({axis}))}));
        if (factor != 1)
            parts.back() = make("Mul", {parts.back(), constant(Tensor::of({factor}))});
    }
    return make("Concat", parts, {{"axis", 0}});
}

Operand Rewrite::reshaped(const Operand& x, const Shape& shape) {
    const Shape own = factsOf(x).shape.value();
    if (own == shape)
        return x;
    if (const auto fixed = constantTarget(own, shape))
        return make("Reshape", {x, constant(Tensor::of(*fixed))});
    Shape written = shape;
    std::ranges::replace_if(written, [&](const Dim& size) { return !size.value() && !readingOf(size, {own}); }, -1);
    const Operand made = make("Reshape", {x, sizes(written, {x}).value()});
    patch_.values.back().facts.shape = shape;
    return made;
}

Operand Rewrite::arranged(const Operand& x, const Arrangement& arrangement) {
    const auto& [split, permutation, shape] = arrangement;
    if (const auto order = ElementOrder(split).transposed(split, permutation); order && order->isStraight())
        return reshaped(x, shape);
    return reshaped(make("Transpose", {reshaped(x, split)}, {{"perm", permutation}}), shape);
}

Operand Rewrite::sourceOf(const View& view, const Shape& shape) {
    premises.append_range(view.nodes);
    return reshaped(view.source, shape);
}

void Rewrite::releaseShapes() {
    std::set<NodeId> readers;
    for (const auto* passed : {&visited, &premises})
        for (const NodeId id : *passed)
            if (const ValueId inner = model[id].outputs.front(); inner && inner != result)
                for (const Use use : model.usesOf(inner))
                    if (const Node& reader = model[use.node]; reader.is("Shape") &&
                                                              reader.graph == model[result].graph &&
                                                              model[reader.outputs.at(0)].facts.elements)
                        readers.insert(use.node);

    // Most of them serve only the match. Seeing what would go if none held on tells which.
    Patch trial = patch_;
    for (const NodeId reader : readers)
        trial.values.push_back({.redefines = model[reader].outputs.front()});
    const std::set<NodeId> removed(std::from_range, nodesRemovedBy(model, trial));
    for (const NodeId reader : readers) {
        const ValueId inner = model[reader].inputs.front();
        const ValueId shape = model[reader].outputs.front();
        const bool isNeeded = model[shape].outputCount > 0 || std::ranges::any_of(model.usesOf(shape), [&](Use use) {
                                  return !removed.contains(use.node);
                              });
        if (isNeeded && removed.contains(model[inner].producer))
            if (const auto rebuilt = sizes(*model[shape].facts.elements, survivorsBefore(model, inner, removed)))
                redefine(shape, *rebuilt);
    }
}

} // namespace fuselens
