// Drops the initial state of a recurrent layer if it is all zeros, which is the default.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

std::vector<std::uint32_t> zeroStates(const Model& model, const Node& layer) {
    const auto isZero = [](const Facts& facts) {
        return facts.uniform() == 0 || (facts.constant && facts.constant->isReadable() &&
                                        facts.constant->bytes().find_first_not_of('\0') == std::string::npos);
    };
    std::vector<std::uint32_t> inputs{5, 6};
    std::erase_if(inputs,
                  [&](std::uint32_t index) { return !layer.input(index) || !isZero(model[layer.input(index)].facts); });
    return inputs;
}

const BuiltIn<Fusion> zeroStateFusion([] -> Fusion {
    const auto startsAtZero = [](const Site& site, ValueId id) {
        const Node& node = *site.model.producerOf(id);
        const ValueId first = *std::ranges::find_if(node.outputs, &ValueId::operator bool);
        return id == first && !zeroStates(site.model, node).empty();
    };
    const Pattern layer = suchThat(oneOf({openOp("LSTM", {}), openOp("GRU", {}), openOp("RNN", {})}), startsAtZero);
    return {.name = "zero-state",
            .phase = Phase::Tidying,
            .formula = "an LSTM, GRU or RNN that is given zeros as its first state",
            .becomes = "the same without that input, which means zeros",
            .isMinor = true,
            .pattern = layer,
            .replacement = [=](Rewrite& r) {
                for (const std::uint32_t input : zeroStates(r.model, r.node(layer)))
                    r.rewire({r.nodeId(layer), input}, {});
                return Operand();
            }};
});

} // namespace
} // namespace fuselens::fusions
