#include "core/edits/conversions.h"

#include "core/edits/parsing.h"
#include "core/files/convert/conversion.h"
#include "core/files/convert/expansion.h"
#include "core/model/operators/formula.h"
#include "core/model/proto/schema.h"
#include "core/model/proto/source_protos.h"
#include "core/model/transaction/names.h"

#include <algorithm>

namespace fuselens::edits {
namespace {

/// Whether the conversion loses nothing. int32 counts as enough for every index and count that occurs in practice.
bool holdsNumbersOf(ElementType newType, ElementType oldType) {
    using enum ElementType;
    if (isFloating(newType))
        return newType == Float64 || (newType == Float32 && bitsOf(oldType) <= 16);
    return !isFloating(oldType) && (newType == Int64 || newType == Int32 || oldType == Bool);
}

Node castTo(ElementType type) {
    return {.op = "Cast", .attributes = {{"to", static_cast<std::int64_t>(type)}}};
}

void setType(Model& model, const std::string& name, ElementType type) {
    const ValueId id = Place{name}.valueIn(model);
    const Value old = model[id];
    const bool isInput = old.kind == Value::Kind::Input;
    if (old.graph != Model::mainGraph || (!isInput && !std::ranges::contains(model[Model::mainGraph].outputs, id)))
        throw Error("{} is no input or output of the model; insert a Cast after it instead", quote(name));
    if (!isNumeric(old.facts.type) || old.stored)
        throw Error("{} has a default, or does not hold numbers", quote(name));
    const std::string inner = freeName(model, name + "_" + nameOf(old.facts.type));
    Transaction transaction(model);
    if (isInput) {
        transaction.setInputFacts(id, {type, old.facts.shape});
        if (model.isRead(id))
            transaction.interpose(id, castTo(old.facts.type), inner);
    } else {
        // Readers inside the model keep the old type.
        transaction.rename(id, inner);
        Node cast = castTo(type);
        cast.inputs = {id};
        cast.graph = Model::mainGraph;
        const NodeId added = transaction.addNode(cast, {name});
        std::vector<ValueId> outputs = model[Model::mainGraph].outputs;
        std::ranges::replace(outputs, id, transaction.model()[added].output(0));
        transaction.setOutputs(outputs);
    }
    transaction.commit();
}

Claim finish(Transaction& transaction, const Model& before) {
    transaction.dropUnusedDomains();
    transaction.commit();
    return Claim::sameResults(before, transaction.model());
}

/// At an accuracy_level of 4, the kernel of MatMulNBits rounds its input to int8, which its definition does not.
/// Returns `before` with that rounding turned off in the nodes that `after` has unfused, or nothing if there are none.
std::optional<Model> withExactProducts(Model before, const Model& after) {
    Transaction transaction(before);
    bool rounds = false;
    for (const NodeId id : before.nodes())
        if (const Node& node = before[id]; !after.has(id) && node.integer("accuracy_level", 0) > 1) {
            transaction.replace(id, withAttribute(node, "accuracy_level", 0));
            rounds = true;
        }
    transaction.commit();
    return rounds ? std::optional(before) : std::nullopt;
}

} // namespace

Claim apply(Model& model, const SetType& edit) {
    const Model before = model;
    const ElementType type = parseType(edit.type);
    const Value old = model[edit.value.valueIn(model)];
    if (old.facts.type == type)
        return Claim::structural();
    setType(model, old.name, type);
    if (!holdsNumbersOf(type, old.facts.type))
        return Claim::onPurpose();
    Model restored = model;
    setType(restored, old.name, old.facts.type);
    return Claim::sameResults(
        before, restored,
        formatted("It keeps the results, for numbers that both {} and {} hold.", nameOf(old.facts.type), nameOf(type)));
}

Claim apply(Model& model, const ComputeIn& edit) {
    const Model before = model;
    const ElementType type = parseType(edit.type);
    bool isExact = true;
    Transaction transaction(model);
    for (const NodeId id : nodesAt(before, edit.nodes)) {
        const Node& node = before[id];
        if (!canComputeInAnotherType(node))
            throw Error("the {} node {} cannot be given another type", printable(node.op), quote(before.label(id)));
        Formula formula(before, node);
        Node step = formula.copyOfNode();
        for (std::size_t index = 0; index < node.inputs.size(); ++index)
            if (node.inputs[index] && sharesFirstType(node, index, false)) {
                step.inputs[index] = formula.cast(formula.in(index), type);
                isExact &= holdsNumbersOf(type, before[node.inputs[index]].facts.type);
            }
        std::vector<ValueId> results = formula.add(step, node.outputs.size());
        for (auto [result, old] : std::views::zip(results, node.outputs))
            if (old && formula.facts(result).type == type)
                result = formula.cast(result, before[old].facts.type);
        expand(transaction, id, formula.giving(results));
    }
    transaction.commit();
    return isExact ? Claim::sameResults(before, model) : Claim::onPurpose();
}

Claim apply(Model& model, const SetOpset& edit) {
    if (edit.opset < SetOpset::earliest || edit.opset > SetOpset::latest)
        throw Error("the opset must be from {} to {}, which is what ONNX Runtime can check", SetOpset::earliest,
                    SetOpset::latest);
    const Model before = model;
    Transaction transaction(model);
    convertToOpset(transaction, edit.opset);
    return finish(transaction, before);
}

Claim apply(Model& model, const Unfuse& edit) {
    const Model before = model;
    Transaction transaction(model);
    std::vector<std::string> warnings;
    if (edit.nodes.empty())
        warnings = unfuseAll(transaction);
    else
        unfuse(transaction, nodesAt(model, edit.nodes));
    Claim claim = finish(transaction, before);
    if (const auto exact = withExactProducts(before, model)) {
        claim = Claim::sameResults(
            *exact, model,
            "It keeps the weights. MatMulNBits also rounded its inputs for speed, and that rounding goes.");
        claim.changesResults = true;
    }
    claim.warnings = std::move(warnings);
    return claim;
}

const BuiltIn<Edit> conversionEdits([] { return std::vector<Edit>{SetType(), ComputeIn(), SetOpset(), Unfuse()}; });

} // namespace fuselens::edits
