// Replaces a computation on constants by its result, unless that would enlarge the model.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/model/operators/evaluation.h"
#include "core/run/constants.h"

namespace fuselens::fusions {
namespace {

/// A new constant of up to this many bytes is worth saving a node, whatever it replaces.
constexpr std::int64_t negligible = 1024;
/// The most elements that one folded node reads from a tensor or gives, which bounds time and memory.
constexpr std::int64_t budget = 1 << 22;

/// ONNX Runtime gives wrong results for a MatMulNBits with constant codes and computed scales.
bool mustStayComputed(const Model& model, ValueId id) {
    return model[id].facts.type == ElementType::UInt8 && std::ranges::any_of(model.usesOf(id), [&](Use use) {
               const Node& reader = model[use.node];
               return reader.op == "MatMulNBits" && reader.input(2) && !model[reader.input(2)].isStoredConstant();
           });
}

/// An Identity is left to `cleanup`, which copies no data. A graph output keeps its node.
bool mayFold(const Model& model, ValueId id) {
    const Node& node = *model.producerOf(id);
    return !node.is("Constant") && !model.isPassThrough(node) && model[id].outputCount == 0 &&
           model.hasMoreUsesThan(id, 0) && !mustStayComputed(model, id);
}

bool readsOnlyConstants(const Model& model, const Node& node) {
    return std::ranges::all_of(
        node.inputs, [&](ValueId id) { return !id || model[id].facts.constant || model[id].facts.integers(); });
}

bool isInferred(const Model& model, ValueId id) {
    const Facts& facts = model[id].facts;
    return facts.integers() || (facts.constant && isNumeric(facts.type) && facts.constant->byteCount() <= negligible);
}

std::optional<std::int64_t> countOf(const Model& model, ValueId id) {
    return id ? model[id].facts.sizes().and_then(elementCount) : 0;
}

/// Whether a constant is dead once its readers are folded, and their results take no more room than it did.
bool isUsedUp(const Model& model, ValueId id) {
    constexpr std::int64_t mostPieces = 64;
    if (!model[id].isStoredConstant() || model[id].outputCount > 0 || model.hasMoreUsesThan(id, mostPieces))
        return false;
    if (!model.hasMoreUsesThan(id, 1))
        return true;
    std::int64_t left = model[id].stored->count();
    for (const Use use : model.usesOf(id)) {
        const Node& reader = model[use.node];
        const auto count = countOf(model, reader.output(0));
        if (!model.operatorOf(reader).has(trait::copiesElements) || !readsOnlyConstants(model, reader) || !count)
            return false;
        left -= std::min(*count, left + 1);
    }
    return left >= 0;
}

std::int64_t bytesFreed(const Model& model, const Node& node) {
    std::int64_t bytes = 0;
    for (const ValueId id : node.inputs)
        if (id && isUsedUp(model, id))
            bytes += model[id].stored->byteCount();
    return bytes;
}

/// A runtime may keep float16 intermediates in float32, so a folded float16 result may differ from what it would use.
bool mayAskRuntime(const Model& model, const Node& node, const Facts& result) {
    const auto isReadable = [](const Facts* input) {
        return !input || (input->tensor() && input->tensor()->isReadable());
    };
    return node.domain.empty() && node.bodies().empty() && !node.hasReferences() && isNumeric(result.type) &&
           (result.type != ElementType::Float16 || node.is("Split")) &&
           !model.operatorOf(node).has(trait::random | trait::quantizes) &&
           std::ranges::all_of(model.inputFacts(node), isReadable) &&
           !mayOverflow(node, model.inputFacts(node), result.type);
}

TensorPtr folded(const Model& model, ValueId id) {
    const Facts& facts = model[id].facts;
    if (!mayFold(model, id))
        return nullptr;
    if (isInferred(model, id)) {
        // A whole chain of arithmetic is one match, at its end.
        const auto foldsToo = [&](Use use) {
            const auto& outputs = model[use.node].outputs;
            return outputs.size() == 1 && outputs[0] && isInferred(model, outputs[0]) && mayFold(model, outputs[0]);
        };
        return std::ranges::all_of(model.usesOf(id), foldsToo) ? nullptr : facts.tensor();
    }
    const Node& node = *model.producerOf(id);
    if (!readsOnlyConstants(model, node))
        return nullptr;
    auto count = countOf(model, id);
    if (!count && model.operatorOf(node).has(trait::selects))
        count = countOf(model, node.input(0));
    if (!count || *count > 8 * std::max(negligible, bytesFreed(model, node)) / std::max(8, bitsOf(facts.type)))
        return nullptr;
    if (facts.constant)
        return isNumeric(facts.type) ? facts.constant : nullptr;
    const std::vector<const Facts*> inputs = model.inputFacts(node);
    const auto isTooLarge = [](const Facts* input) {
        return input && input->constant && input->constant->count() > budget;
    };
    if (*count == 0 || *count > budget || std::ranges::any_of(inputs, isTooLarge))
        return nullptr;
    const TensorPtr own = node.outputs.size() == 1 ? evaluate(model.operatorOf(node), node, inputs, facts) : nullptr;
    return own || !mayAskRuntime(model, node, facts) ? own : constantFromRuntime(model, id);
}

const BuiltIn<Fusion> constantFoldFusion([] -> Fusion {
    return {.name = "constant-fold",
            .phase = Phase::Tidying,
            .formula = "a computation on constants and known sizes that does not enlarge the model",
            .becomes = "a constant",
            .isMinor = true,
            .pattern =
                suchThat(anyOp(), [](const Site& site, ValueId id) { return folded(site.model, id) != nullptr; }),
            .replacement = [](Rewrite& r) { return r.constant(folded(r.model, r.result)); }};
});

} // namespace
} // namespace fuselens::fusions
