#include "core/edits/nodes.h"

#include "core/edits/parsing.h"
#include "core/files/npy.h"
#include "core/model/proto/schema.h"
#include "core/model/proto/source_protos.h"
#include "core/model/transaction/names.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>
#include <cmath>

namespace fuselens::edits {
namespace {

/// The first non-constant input, preferably one with the result's type. If all are constant, the first input.
ValueId dataInputOf(const Model& model, const Node& node) {
    const ElementType type = node.output(0) ? model[node.output(0)].facts.type : ElementType::Unknown;
    const auto isComputed = [&](ValueId id) { return id && !model[id].facts.constant; };
    const auto found =
        std::ranges::find_if(node.inputs, [&](ValueId id) { return isComputed(id) && model[id].facts.type == type; });
    const auto computed = found == node.inputs.end() ? std::ranges::find_if(node.inputs, isComputed) : found;
    return computed == node.inputs.end() ? node.input(0) : *computed;
}

Node withAttributes(Node node, const Texts& attributes) {
    for (const auto& [name, text] : attributes) {
        if (text.empty() && !std::ranges::contains(node.attributes, name, &Attribute::name))
            throw Error("the node has no attribute {} to remove", quote(name));
        node = withAttribute(node, name, text.empty() ? std::nullopt : std::optional(parseAttribute(node, name, text)));
    }
    return node;
}

/// Converts a file's data to the type of the `old` constant, since NumPy writes float64 unless told otherwise.
TensorPtr asTypeOf(const Tensor& old, const TensorPtr& given, const std::string& file) {
    if (given->type == old.type)
        return given;
    if (isNumeric(old.type) && isFloating(old.type) >= isFloating(given->type))
        if (const TensorPtr converted = Tensor::of(old.type, given->dims, given->numbers());
            std::ranges::equal(given->numbers(), converted->numbers(), [&](double a, double b) {
                return isFloating(old.type) ? std::isinf(a) == std::isinf(b) : a == b;
            }))
            return converted;
    throw Error("{} holds {} numbers that do not fit the constant's type, {}", printable(file, 1000),
                nameOf(given->type), nameOf(old.type));
}

} // namespace

Claim apply(Model& model, const RemoveNode& edit) {
    const NodeId id = edit.node.nodeIn(model);
    const Node node = model[id];
    const ValueId result = node.output(0);
    const ValueId source = dataInputOf(model, node);
    for (const ValueId output : node.outputs)
        if (output && model.isRead(output) && (output != result || !source))
            throw Error("{} is read, and nothing would take its place", quote(model[output].name));
    Patch patch{.site = id};
    if (result && model.isRead(result) && canForward(model, result, source)) {
        patch.forward = {result, source};
    } else if (result && model.isRead(result)) {
        if (node.is("Identity"))
            throw Error("it gives the output {} its name", quote(model[result].name));
        patch.values = {{.redefines = result}};
        patch.nodes = {{{.op = "Identity", .opset = node.opset}, {source}, {Patch::New()}}};
    }
    Transaction transaction(model);
    transaction.apply(patch);
    transaction.reinferAllFacts();
    transaction.commit();
    return Claim::onPurpose();
}

Claim apply(Model& model, const Rewire& edit) {
    const NodeId id = edit.node.nodeIn(model);
    const Node& node = model[id];
    if (edit.input > node.inputs.size() && edit.input >= std::min(mostInputs(node), 64UZ))
        throw Error("{} has no input {}", quote(model.label(id)), edit.input);
    if (edit.value.name.empty() && edit.input < requiredInputs(node))
        throw Error("{} needs its input {}", quote(model.label(id)), inputName(model, node, edit.input));
    Transaction transaction(model);
    transaction.setInput({id, edit.input}, edit.value.name.empty() ? ValueId() : edit.value.valueIn(model));
    transaction.commit();
    return Claim::onPurpose();
}

Claim apply(Model& model, const InsertNode& edit) {
    const ValueId value = edit.after.valueIn(model);
    const std::size_t start = edit.op.rfind('.') + 1;
    Node node{.op = edit.op.substr(start),
              .domain = edit.op.substr(0, std::max(start, 1UZ) - 1),
              .inputs = {value},
              .opset = model[model[value].graph].opset};
    if (node.op.empty() || (node.domain.empty() && !signatureOf("", node.op)))
        throw Error("there is no operator {}", quote(edit.op));
    node.opset = lowestOpsetFor(node, edit.inputs.size() + 1);
    Transaction transaction(model);
    const Model& now = transaction.model();
    const std::string name =
        freeName(model, model[value].name + "_" + (model[value].outputCount > 0 ? "before_" : "") + node.op);
    for (const std::string& text : edit.inputs) {
        const TensorPtr numbers = now.valuesNamed(text).empty()
                                      ? parseTensor(text, typeForNumber(node, node.inputs.size(), now.inputFacts(node)))
                                      : nullptr;
        if (numbers)
            node.inputs.push_back(
                transaction.addConstant(freeName(now, name + "_constant"), numbers, model[value].graph));
        else
            node.inputs.push_back(text.empty() ? ValueId() : Place{text}.valueIn(model));
    }
    node = withAttributes(node, edit.attributes);
    node.name = name;
    transaction.interpose(value, node, name);
    transaction.commit();
    return Claim::onPurpose();
}

Claim apply(Model& model, const SetAttributes& edit) {
    const NodeId id = edit.node.nodeIn(model);
    if (model[id].is("Constant") || model[id].definition)
        throw Error("{}", model[id].definition ? "unfuse this node of your own operator first"
                                               : "replace the data of this Constant instead");
    Transaction transaction(model);
    transaction.replace(id, withAttributes(model[id], edit.attributes));
    transaction.commit();
    return Claim::onPurpose();
}

Claim apply(Model& model, const ReplaceConstant& edit) {
    const ValueId id = edit.value.valueIn(model);
    if (!model[id].isStoredConstant())
        throw Error("{} is no constant", quote(edit.value.name));
    const Tensor& old = *model[id].stored;
    if (!edit.file.empty() && !*edit.loaded)
        *edit.loaded = readNpy(edit.file);
    TensorPtr data = edit.file.empty() ? parseTensor(edit.numbers, old.type) : asTypeOf(old, *edit.loaded, edit.file);
    if (!data)
        throw Error("give numbers, such as [1, 2], or an .npy file");
    if (edit.file.empty() && data->count() == old.count())
        data = data->reshaped(old.dims);
    Transaction transaction(model);
    transaction.setConstant(id, data);
    transaction.commit();
    return Claim::onPurpose();
}

const BuiltIn<Edit> nodeEdits([] {
    return std::vector<Edit>{RemoveNode(), Rewire(), InsertNode(), SetAttributes(), ReplaceConstant()};
});

} // namespace fuselens::edits
