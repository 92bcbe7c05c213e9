// Flattens Concats of Concats along one axis.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

/// This limit keeps a long chain from taking quadratic time.
constexpr std::size_t mostParts = 64;

/// The axis counted from the end, if the rank is known.
std::int64_t concatAxis(const Model& model, const Node& concat) {
    const std::int64_t axis = concat.integer("axis", 0);
    return axis < 0 ? axis : axis - model[concat.outputs.front()].facts.rank().value_or(0);
}

/// The Concat's inputs, where each inner Concat that nothing else reads is replaced by its own inputs.
std::vector<ValueId> flatInputs(const Model& model, const Node& concat) {
    std::vector<ValueId> parts = concat.inputs;
    for (std::size_t index = 0, opened = 0; index < parts.size() && opened < mostParts;) {
        const Node* inner = model.producerOf(parts[index]);
        if (inner && inner->is("Concat") && inner->graph == concat.graph && !inner->hasReferences() &&
            concatAxis(model, *inner) == concatAxis(model, concat) && model[parts[index]].outputCount == 0 &&
            !model.hasMoreUsesThan(parts[index], 1) && parts.size() + inner->inputs.size() <= mostParts + 1) {
            parts.insert_range(parts.erase(parts.begin() + index), inner->inputs);
            ++opened;
        } else {
            ++index;
        }
    }
    return parts;
}

const BuiltIn<Fusion> nestedConcatsFusion([] -> Fusion {
    const Pattern outer = suchThat(openOp("Concat", {}), [](const Site& site, ValueId id) {
        const Node& node = *site.model.producerOf(id);
        return flatInputs(site.model, node) != node.inputs;
    });
    return {.name = "nested-concats",
            .phase = Phase::Leftovers,
            .formula = "a Concat of Concats along the same axis",
            .becomes = "one Concat",
            .isMinor = true,
            .pattern = outer,
            .replacement = [=](Rewrite& r) {
                return r.make("Concat", {std::from_range, flatInputs(r.model, r.node(outer))},
                              r.node(outer).attributes);
            }};
});

} // namespace
} // namespace fuselens::fusions
