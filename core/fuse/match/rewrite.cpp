#include "core/fuse/match/rewrite.h"

#include "core/fuse/match/conditions.h"
#include "core/model/operators/shape_rules.h"

namespace fuselens {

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
            sketch.inputs[*index] = constant(Tensor::of(std::get<Integers>(list.value)));
        } else {
            sketch.set(list);
        }
    return makeNode(std::move(sketch.node), sketch.inputs, sketch.results);
}

Operand Rewrite::constant(const TensorPtr& tensor) {
    patch_.values.push_back({.facts = Facts::of(tensor), .isConstant = true});
    return Patch::New{patch_.values.size() - 1};
}

void Rewrite::alsoGive(std::size_t index, const Operand& matched) {
    const ValueId inner = std::get<ValueId>(resolve(matched));
    if (inner && patterns::isReadOnlyHere(*this, inner, false))
        give(index, inner);
}

void Rewrite::give(std::size_t index, ValueId matched) {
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

Operand Rewrite::evidently(const Operand& value) {
    patch_.isEvident = true;
    return value;
}

Operand Rewrite::inlined(GraphId body) {
    patch_.inlined = body;
    return evidently({});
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
        releaseShapes();
    return std::move(patch_);
}

} // namespace fuselens
