#include "core/edits/edit.h"

#include "core/base/sort_unique.h"
#include "core/compare/compare_models.h"
#include "core/files/check.h"
#include "core/model/transaction/transaction.h"
#include "core/run/samples/size_constraints.h"

#include <algorithm>

namespace fuselens {
namespace {

/// The nodes that the edit changed, or whose inputs changed in type, shape or data, in topological order.
std::vector<NodeId> touchedNodes(const Model& before, const Model& after) {
    const Changes changes = after.changesSince(before);
    std::vector<NodeId> nodes = changes.nodes;
    for (const ValueId id : changes.values)
        if (after.has(id) && (!before.has(id) || before[id].facts.type != after[id].facts.type ||
                              before[id].facts.shape != after[id].facts.shape || before[id].stored != after[id].stored))
            nodes.append_range(after.usesOf(id) | std::views::transform(&Use::node));
    std::erase_if(nodes, [&](NodeId id) { return !after.has(id); });
    sortUnique(nodes);
    std::ranges::stable_sort(nodes, {}, [&](NodeId id) { return after[id].position; });
    return nodes;
}

std::optional<SizeConstraint> clashAt(const Model& model, NodeId id) {
    const std::vector<SizeConstraint> constraints =
        model.has(id) ? openConstraints(model, model[id]) : std::vector<SizeConstraint>();
    const auto clash =
        std::ranges::find_if(constraints, [](const SizeConstraint& c) { return c.a.value() && c.b.value(); });
    return clash == constraints.end() ? std::nullopt : std::optional(*clash);
}

/// Throws Error if the edit has made the model invalid. Faults that the model had before do not count.
void requireValid(const Model& before, const Model& after, const Progress& progress) {
    const std::vector<NodeId> touched = touchedNodes(before, after);
    // Size clashes count only in the main graph, since a branch may be meant for other sizes and never run.
    for (const NodeId id : touched)
        if (const auto clash = clashAt(after, id); clash && after[id].graph == Model::mainGraph && !clashAt(before, id))
            throw Error("the {} node {} would get a size of {} where it needs {}", printable(after[id].op),
                        quote(after.label(id)), clash->a.text(), clash->b.text());
    if (const std::string complaint = checkerComplaint(after, touched, progress);
        !complaint.empty() && checkerComplaint(before, touched, progress).empty())
        throw Error("the ONNX checker would refuse it: {}", complaint);
}

} // namespace

Claim Claim::sameResults(const Model& before, const Model& after, std::string text) {
    return {std::move(text), false,
            [=](const ComparisonOptions& options) { return compareWithinLimits(before, after, options).check; }};
}

std::string edits::namesOrCount(const std::vector<Place>& places, const char* noun) {
    return places.size() == 1 ? printable(places.front().name) : counted(places.size(), noun);
}

Claim Edit::applyTo(Model& model, const Progress& progress, const std::vector<Feed>& inputs) const {
    Model edited = model;
    Claim claim = apply_(*this, edited, {.inputs = inputs, .runtime = modestLimits(), .progress = progress});
    if (claim.changesResults) {
        Transaction transaction(edited);
        transaction.outdateDeclarations();
        transaction.commit();
    }
    requireValid(model, edited, progress);
    model = std::move(edited);
    return claim;
}

} // namespace fuselens
