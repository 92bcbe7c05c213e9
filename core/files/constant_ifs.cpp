#include "core/files/constant_ifs.h"

#include "core/model/shapes/inference.h"
#include "core/model/transaction/patch.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens {
namespace {

/// From this many bytes on, the runtime keeps a constant apart from its graph.
constexpr std::int64_t largeConstant = 128;

/// Whether the runtime finds a large constant at this node, or may fold it into one.
bool bringsLargeConstant(const Model& model, const Node& node) {
    const auto isKnown = [&](ValueId id) { return !id || model[id].facts.constant || model[id].facts.integers(); };
    const auto isLarge = [&](ValueId id) {
        const auto count = id ? model[id].facts.sizes().and_then(elementCount) : 0;
        return !count || *count >= largeConstant * 8 / std::max(8, bitsOf(id ? model[id].facts.type : ElementType()));
    };
    return std::ranges::any_of(node.inputs, [&](ValueId id) { return isKnown(id) && isLarge(id); }) ||
           (std::ranges::all_of(node.inputs, isKnown) && std::ranges::any_of(node.outputs, isLarge));
}

Model reinferred(const Model& model, ConstantEvaluation evaluation) {
    Draft draft(model);
    inferFacts(draft, evaluation);
    return draft;
}

/// Inlines to a fixed point, and returns the number of Ifs inlined. `visit` sees each branch beforehand.
std::size_t inlineKnownIfs(Model& model, ConstantEvaluation evaluation,
                           const std::function<void(const Model&, GraphId)>& visit) {
    for (std::size_t count = 0;;) {
        const std::size_t before = count;
        Transaction transaction(model);
        const Model& now = transaction.model();
        for (const NodeId id : std::ranges::to<std::vector>(now.nodes()))
            if (const GraphId branch = now.has(id) ? liveBranchOf(now, now[id]) : GraphId()) {
                visit(now, branch);
                transaction.apply({.site = id, .inlined = branch});
                ++count;
            }
        if (count == before)
            return count;
        model = reinferred(now, evaluation);
    }
}

} // namespace

std::size_t inlineHazardousIfs(Model& model, const Model& original) {
    if (model.graphs().size() == 1 || model.changesSince(original).empty())
        return 0;
    // Harmless Ifs are inlined too, as in the runtime, since that may make the condition of a harmful one constant.
    Model inlined = model;
    bool isNeeded = false;
    const std::size_t count =
        inlineKnownIfs(inlined, ConstantEvaluation::ShapeArithmetic, [&](const Model& now, GraphId branch) {
            const auto isRisky = [&](NodeId id) { return bringsLargeConstant(now, now[id]); };
            isNeeded = isNeeded || std::ranges::any_of(now.nodesWithin(branch), isRisky);
        });
    if (!isNeeded)
        return 0;
    model = std::move(inlined);
    return count;
}

Model withoutKnownIfs(Model model) {
    if (std::ranges::none_of(model.nodes(), [&](NodeId id) { return model[id].is("If"); }))
        return model;
    model = reinferred(model, ConstantEvaluation::Everything);
    inlineKnownIfs(model, ConstantEvaluation::Everything, [](const Model& /*now*/, GraphId /*branch*/) {});
    return model;
}

} // namespace fuselens
