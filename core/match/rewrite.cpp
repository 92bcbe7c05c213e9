#include "core/match/rewrite.h"

#include "core/match/conditions.h"
#include "core/operators/shape_rules.h"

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

Operand Rewrite::makeNode(Node node, const std::vector<Operand>& inputs) {
    node.opset = std::max(node.opset, opset());
    Patch::NewNode added{std::move(node)};
    for (const Operand& input : inputs)
        added.inputs.push_back(resolve(input));
    auto facts = inputFacts(model, patch_, added);
    for (; !facts.empty() && !facts.back(); facts.pop_back())
        added.inputs.pop_back();
    const Patch::New output{patch_.values.size()};
    added.outputs.emplace_back(output);
    patch_.values.push_back({inferNode(model.operatorOf(added.node), added.node, facts, 1).front()});
    patch_.nodes.push_back(std::move(added));
    return output;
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
    auto& outputs = patch_.nodes.back().outputs;
    outputs.resize(std::max(outputs.size(), index + 1));
    outputs[index] = Patch::New{patch_.values.size()};
    patch_.values.push_back({.facts = model[matched].facts, .redefines = matched});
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
            patch_.moves.push_back({use, resolve(sameShape)});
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
