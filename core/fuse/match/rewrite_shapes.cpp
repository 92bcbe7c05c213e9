// The part of Rewrite that makes shapes and changes them.

#include "core/fuse/match/rewrite.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// A multiple of one of a source's sizes.
struct Reading {
    std::size_t source = 0;
    std::int64_t axis = 0;
    std::int64_t factor = 1;
};

/// One that is the size, or else two that add up to it, as a cache and new tokens do. Empty if there are none.
std::vector<Reading> readingsOf(const Dim& size, const std::vector<Shape>& sources) {
    std::vector<std::pair<Reading, Dim>> all;
    for (const auto& [source, shape] : std::views::enumerate(sources))
        for (const auto [axis, own] : std::views::enumerate(shape))
            all.push_back({{static_cast<std::size_t>(source), axis}, own});
    std::vector<Reading> best;
    for (const auto& [reading, own] : all)
        if (const auto factor = exactQuotient(size, own).and_then(&Dim::value);
            factor && (best.empty() || *factor < best[0].factor))
            best = {{reading.source, reading.axis, *factor}};
    for (auto first = all.begin(); best.empty() && first != all.end(); ++first)
        if (const auto second = std::ranges::find(all, size - first->second, &std::pair<Reading, Dim>::second);
            second != all.end())
            best = {first->first, second->first};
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
    if (!std::ranges::all_of(shape, [&](const Dim& size) { return size.value() || !readingsOf(size, shapes).empty(); }))
        return {};

    std::map<std::size_t, Operand> measured;
    std::vector<Operand> parts;
    for (const auto run :
         shape | std::views::chunk_by([](const Dim& a, const Dim& b) { return a.value() && b.value(); })) {
        if (const auto numbers = Facts{.shape = Shape(std::from_range, run)}.sizes()) {
            parts.push_back(constant(Tensor::of(*numbers)));
            continue;
        }
        std::vector<Operand> terms;
        for (const auto& [source, axis, factor] : readingsOf(run.front(), shapes)) {
            if (!measured.contains(source))
                measured[source] = make("Shape", {sources[source]});
            terms.push_back(make("Gather", {measured[source], constant(Tensor::of({axis}))}));
            if (factor != 1)
                terms.back() = make("Mul", {terms.back(), constant(Tensor::of({factor}))});
        }
        parts.push_back(terms.size() == 1 ? terms.front() : make("Add", terms));
    }
    return make("Concat", parts, {{"axis", 0}});
}

Operand Rewrite::reshaped(const Operand& x, const Shape& shape) {
    const Shape own = factsOf(x).shape.value();
    if (own == shape)
        return x;
    const bool grows = shape.size() > own.size();
    const auto axes = grows ? addedAxes(own, shape) : addedAxes(shape, own);
    if (const auto fixed = constantTarget(own, shape); fixed && (!axes || !std::ranges::contains(*fixed, -1)))
        return make("Reshape", {x, constant(Tensor::of(*fixed))});
    if (axes)
        return makeWithLists({{grows ? "Unsqueeze" : "Squeeze"}, {x}}, {{"axes", *axes}});
    Shape written = shape;
    std::ranges::replace_if(
        written, [&](const Dim& size) { return !size.value() && readingsOf(size, {own}).empty(); }, -1);
    const Operand made = make("Reshape", {x, sizes(written, {x}).value()});
    patch_.values.back().facts.shape = shape;
    return made;
}

Operand Rewrite::sliced(const Operand& x, const Cuts& cuts) {
    const auto all = [&](std::int64_t Cut::* part) {
        return Integers(std::from_range, cuts | std::views::values | std::views::transform(part));
    };
    std::vector<Attribute> lists{{"starts", all(&Cut::start)},
                                 {"ends", all(&Cut::end)},
                                 {"axes", Integers(std::from_range, cuts | std::views::keys)}};
    if (all(&Cut::step) != Integers(cuts.size(), 1))
        lists.push_back({"steps", all(&Cut::step)});
    return makeWithLists({{"Slice"}, {x}}, lists);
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

    std::erase_if(readers, [this](NodeId id) {
        return std::ranges::contains(patch_.values, model[id].outputs.front(), &Patch::NewValue::redefines);
    });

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
