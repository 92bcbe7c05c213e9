#include "core/fuse/match/rewrite.h"

#include "core/fuse/match/conditions.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// A multiple of the size of one axis of a source.
struct SizeTerm {
    std::size_t source = 0;
    std::int64_t axis = 0;
    std::int64_t factor = 1;
};

/// One term that equals `size`, or else two that add up to it, as cached and new tokens do. Empty if there are none.
std::vector<SizeTerm> termsOfSize(const Dim& size, const std::vector<Shape>& sources) {
    std::vector<std::pair<SizeTerm, Dim>> all;
    for (const auto& [source, shape] : std::views::enumerate(sources))
        for (const auto [axis, own] : std::views::enumerate(shape))
            all.push_back({{static_cast<std::size_t>(source), axis}, own});
    std::vector<SizeTerm> best;
    for (const auto& [term, own] : all)
        if (const auto factor = exactQuotient(size, own).and_then(&Dim::value);
            factor && (best.empty() || *factor < best[0].factor))
            best = {{term.source, term.axis, *factor}};
    for (auto first = all.begin(); best.empty() && first != all.end(); ++first)
        if (const auto second = std::ranges::find(all, size - first->second, &std::pair<SizeTerm, Dim>::second);
            second != all.end())
            best = {first->first, second->first};
    return best;
}

/// The nearest values upstream of `value` that outlive the `removed` nodes.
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

std::vector<const Facts*> inputFacts(const Model& model, const Patch& patch, const Patch::NewNode& node) {
    std::vector<const Facts*> facts;
    for (const Patch::Operand& input : node.inputs)
        if (const auto* made = std::get_if<Patch::New>(&input))
            facts.push_back(&patch.values[made->index].facts);
        else
            facts.push_back(std::get<ValueId>(input) ? &model[std::get<ValueId>(input)].facts : nullptr);
    return facts;
}

Sketch Sketch::of(const Node& node) {
    return {
        {.op = node.op, .domain = node.domain, .name = node.name, .attributes = node.attributes, .opset = node.opset},
        {std::from_range, node.inputs},
        std::max(node.outputs.size(), 1UZ)};
}

void Sketch::set(Attribute attribute) {
    std::erase_if(node.attributes, [&](const Attribute& old) { return old.name == attribute.name; });
    node.attributes.push_back(std::move(attribute));
}

Patch::Operand Rewrite::resolve(const Operand& operand) const {
    if (const auto* pattern = std::get_if<Pattern>(&operand))
        return (*this)[*pattern];
    if (const auto* made = std::get_if<Patch::New>(&operand))
        return *made;
    return std::get<ValueId>(operand);
}

int Rewrite::opset() const {
    const int own = model[model[result].graph].opset;
    const int outer = model[Model::mainGraph].opset;
    return outer > 0 ? std::min(own, outer) : own;
}

Facts Rewrite::factsOf(const Operand& operand) const {
    return *inputFacts(model, patch_, {.inputs = {resolve(operand)}}).front();
}

Operand Rewrite::make(const std::string& op, const std::vector<Operand>& inputs, std::vector<Attribute> attributes) {
    const std::size_t start = op.rfind('.') + 1;
    return makeNode({.op = op.substr(start),
                     .domain = op.substr(0, std::max(start, 1UZ) - 1),
                     .attributes = std::move(attributes),
                     .opset = model.operators()->named(op).opset},
                    inputs);
}

Operand Rewrite::makeNode(Node node, const std::vector<Operand>& inputs, std::size_t results) {
    node.opset = std::max(node.opset, opset());
    Patch::NewNode added{std::move(node)};
    for (const Operand& input : inputs)
        added.inputs.push_back(resolve(input));
    auto facts = inputFacts(model, patch_, added);
    for (; !facts.empty() && !facts.back(); facts.pop_back())
        added.inputs.pop_back();
    const Patch::New output{patch_.values.size()};
    added.outputs.emplace_back(output);
    patch_.values.push_back({inferNode(model.operatorOf(added.node), added.node, facts, results).front()});
    patch_.nodes.push_back(std::move(added));
    return output;
}

Operand Rewrite::makeWithLists(Sketch sketch, const std::vector<Attribute>& lists) {
    sketch.node.opset = std::max(sketch.node.opset, opset());
    for (const Attribute& list : lists)
        if (const auto index = inputOfList(sketch.node, list.name)) {
            sketch.inputs.resize(std::max(sketch.inputs.size(), *index + 1));
            sketch.inputs[*index] = ints(std::get<Integers>(list.value));
        } else {
            sketch.set(list);
        }
    return makeNode(std::move(sketch.node), sketch.inputs, sketch.results);
}

Operand Rewrite::constant(const TensorPtr& tensor) {
    patch_.values.push_back({.facts = Facts::of(tensor), .isConstant = true});
    return Patch::New{patch_.values.size() - 1};
}

void Rewrite::replaceIfRead(std::size_t index, const Operand& matched) {
    const ValueId inner = std::get<ValueId>(resolve(matched));
    if (inner && patterns::isReadOnlyHere(*this, inner, false))
        replaceWithOutput(index, inner);
}

void Rewrite::replaceWithOutput(std::size_t index, ValueId matched) {
    redefine(matched, output(index, model[matched].facts));
}

Operand Rewrite::output(std::size_t index, Facts facts) {
    const Patch::New made{patch_.values.size()};
    auto& outputs = patch_.nodes.back().outputs;
    outputs.resize(std::max(outputs.size(), index + 1));
    outputs[index] = made;
    patch_.values.push_back({std::move(facts)});
    return made;
}

Operand Rewrite::shapedLike(const Operand& made, const Pattern& matched) {
    patch_.values[std::get<Patch::New>(made).index].facts.shape = facts(matched).shape;
    return made;
}

Operand Rewrite::needingNoCheck(const Operand& value) {
    patch_.needsNoCheck = true;
    return value;
}

Operand Rewrite::inlined(GraphId body) {
    patch_.inlined = body;
    return needingNoCheck({});
}

Operand Rewrite::cast(const Operand& x, ElementType type) {
    return factsOf(x).type == type ? x : make("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}});
}

void Rewrite::moveShapeReaders(const Pattern& inner, const Operand& sameShape) {
    for (const Use use : model.usesOf((*this)[inner]))
        if (const Node& reader = model[use.node];
            (reader.is("Shape") || reader.is("Size")) && reader.graph == model[result].graph)
            rewire(use, sameShape);
}

void Rewrite::redefine(ValueId old, const Operand& value) {
    patch_.values[std::get<Patch::New>(value).index].redefines = old;
}

Patch Rewrite::finish(std::string fusion, const Operand& value) {
    patch_.fusion = std::move(fusion);
    patch_.site = model[result].producer;
    const Patch::Operand resolved = resolve(value);
    if (const auto* made = std::get_if<Patch::New>(&resolved); made && !patch_.values[made->index].isConstant)
        redefine(result, value);
    else if (made || std::get<ValueId>(resolved))
        patch_.forward = {result, resolved};
    if (rebuildsShapeReaders_)
        redirectShapeReaders();
    return std::move(patch_);
}

std::optional<Operand> Rewrite::sizes(const Shape& shape, const std::vector<Operand>& sources) {
    std::vector<Shape> shapes;
    for (const Operand& source : sources)
        shapes.push_back(factsOf(source).shape.value_or(Shape()));
    if (!std::ranges::all_of(shape,
                             [&](const Dim& size) { return size.value() || !termsOfSize(size, shapes).empty(); }))
        return {};

    std::map<std::size_t, Operand> measured;
    std::vector<Operand> parts;
    for (const auto run :
         shape | std::views::chunk_by([](const Dim& a, const Dim& b) { return a.value() && b.value(); })) {
        if (const auto numbers = Facts{.shape = Shape(std::from_range, run)}.sizes()) {
            parts.push_back(ints(*numbers));
            continue;
        }
        std::vector<Operand> terms;
        for (const auto& [source, axis, factor] : termsOfSize(run.front(), shapes)) {
            if (!measured.contains(source))
                measured[source] = make("Shape", {sources[source]});
            terms.push_back(make("Gather", {measured[source], ints({axis})}));
            if (factor != 1)
                terms.back() = make("Mul", {terms.back(), ints({factor})});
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
        return make("Reshape", {x, ints(*fixed)});
    if (axes)
        return makeWithLists({{grows ? "Unsqueeze" : "Squeeze"}, {x}}, {{"axes", *axes}});
    Shape written = shape;
    std::ranges::replace_if(
        written, [&](const Dim& size) { return !size.value() && termsOfSize(size, {own}).empty(); }, -1);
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
    return reshaped(transposed(reshaped(x, split), permutation), shape);
}

Operand Rewrite::sourceOf(const View& view, const Shape& shape) {
    premises.append_range(view.nodes);
    return reshaped(view.source, shape);
}

void Rewrite::redirectShapeReaders() {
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

    // Most Shape nodes serve only the match. A trial patch that detaches them all shows which are still needed.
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
