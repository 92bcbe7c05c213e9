#include "core/fusions/parts/fusion_file.h"
#include "core/operators/evaluation.h"

#include <algorithm>

namespace fuselens::fusions {
namespace {

/// A new constant of this many bytes is worth a node less, whatever it replaces.
constexpr std::int64_t negligible = 1024;
/// The most elements that one folded node reads from a tensor or gives, which bounds time and memory.
constexpr std::int64_t budget = 1 << 22;

/// An Identity is for `cleanup`, which copies no data. An output needs its node.
bool mayFold(const Model& model, ValueId id) {
    const Node& node = *model.producerOf(id);
    return !node.is("Constant") && !model.passesOn(node) && model[id].outputCount == 0 && model.hasMoreUsesThan(id, 0);
}

bool isInferred(const Model& model, ValueId id) {
    const Facts& facts = model[id].facts;
    return facts.integers() || (facts.constant && isNumeric(facts.type) && facts.constant->byteCount() <= negligible);
}

/// The bytes of the constants that only this node reads.
std::int64_t bytesFreed(const Model& model, const Node& node) {
    std::int64_t bytes = 0;
    for (const ValueId id : node.inputs)
        if (id && model[id].isStoredConstant() && !model.hasMoreUsesThan(id, 1) && model[id].outputCount == 0)
            bytes += model[id].stored->byteCount();
    return bytes;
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
    const auto isComputed = [&](ValueId input) {
        return input && !model[input].facts.constant && !model[input].facts.elements;
    };
    if (std::ranges::any_of(node.inputs, isComputed))
        return nullptr;
    const auto count = facts.sizes().and_then(elementCount);
    if (!count || node.outputs.size() != 1 ||
        *count > 8 * std::max(negligible, bytesFreed(model, node)) / std::max(8, bitsOf(facts.type)))
        return nullptr;
    if (facts.constant)
        return isNumeric(facts.type) ? facts.constant : nullptr;
    const std::vector<const Facts*> inputs = model.inputFacts(node);
    const auto isTooLarge = [](const Facts* input) {
        return input && input->constant && input->constant->count() > budget;
    };
    return *count > budget || std::ranges::any_of(inputs, isTooLarge)
               ? nullptr
               : evaluate(model.operatorOf(node), node, inputs, facts);
}

const BuiltIn<Fusion> constantFoldFusion([] -> Fusion {
    return {.name = "constant-fold",
            .turn = {Turn::Tidying, 3},
            .formula = "a computation on constants and known sizes that does not enlarge the model",
            .becomes = "a constant",
            .isMinor = true,
            .pattern =
                suchThat(anyOp(), [](const Site& site, ValueId id) { return folded(site.model, id) != nullptr; }),
            .replacement = [](Rewrite& r) { return r.constant(folded(r.model, r.result)); }};
});

} // namespace
} // namespace fuselens::fusions
