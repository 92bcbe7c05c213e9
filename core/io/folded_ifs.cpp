#include "core/io/folded_ifs.h"

#include "core/graph/branches.h"
#include "core/graph/patch.h"
#include "core/io/source.h"
#include "core/shapes/inference.h"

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

bool isChanged(const Model& model, const Model& original) {
    return !model.sharesFactsWith(original) || !model.changesSince(original).empty();
}

/// `visit` sees each branch before it is inlined. The result is their number.
std::size_t inlineKnownIfs(Model& model, Reckoning reckoning, const std::function<void(GraphId)>& visit) {
    for (std::size_t count = 0;; inferFacts(model, model.source().declared, reckoning)) {
        const std::size_t before = count;
        for (const NodeId id : std::ranges::to<std::vector>(model.nodes()))
            if (const GraphId branch = model.has(id) ? liveBranchOf(model, model[id]) : GraphId()) {
                visit(branch);
                applyPatch(model, {.site = id, .inlined = branch});
                ++count;
            }
        if (count == before)
            return count;
    }
}

} // namespace

std::size_t inlineFoldedIfs(Model& model, const Model& original) {
    if (model.graphs().size() == 1 || !isChanged(model, original))
        return 0;
    // As in the runtime, a harmless If may be all that keeps the condition of a harmful one open.
    Model inlined = model;
    const auto isRisky = [&](NodeId id) { return bringsLargeConstant(inlined, inlined[id]); };
    bool isNeeded = false;
    const std::size_t count = inlineKnownIfs(inlined, Reckoning::ShapeArithmetic, [&](GraphId branch) {
        isNeeded = isNeeded || std::ranges::any_of(nodesWithin(inlined, branch), isRisky);
    });
    if (!isNeeded)
        return 0;
    model = std::move(inlined);
    return count;
}

Model withoutKnownIfs(Model model) {
    if (std::ranges::none_of(model.nodes(), [&](NodeId id) { return model[id].is("If"); }))
        return model;
    inferFacts(model, model.source().declared, Reckoning::Everything);
    inlineKnownIfs(model, Reckoning::Everything, [](GraphId /*branch*/) {});
    return model;
}

} // namespace fuselens
