// The part of Support that tries edits.
#include "core/edits/cuts.h"
#include "core/edits/types.h"
#include "core/edits/unfuse.h"
#include "core/files/convert/expansion.h"
#include "core/probe/support.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

using Cause = Target::Lack::Cause;

/// The nearest, and of two that are as near the earlier.
std::vector<int> opsetsThatRun(const Model& model, const Target& target, Node node) {
    const int now = model.requiredOpset();
    std::vector<int> opsets;
    for (node.opset = edits::SetOpset::earliest; node.opset <= edits::SetOpset::latest; ++node.opset)
        if (const auto lack = target.lackOf(model.operatorOf(node), node, model.inputFacts(node));
            node.opset != now && (!lack || (lack->cause != Cause::Opset && lack->fails)))
            opsets.push_back(node.opset);
    std::ranges::stable_sort(opsets, {}, [&](int opset) { return std::abs(opset - now); });
    opsets.resize(std::min(opsets.size(), 3UZ));
    return opsets;
}

/// The model without these nodes and all after them, so that the application can compute the rest.
edits::CutAtOutputs cutBefore(const Model& model, const std::vector<NodeId>& nodes) {
    std::set<NodeId> gone(std::from_range, nodes);
    for (std::vector<NodeId> open = nodes; !open.empty();) {
        const Node& node = model[open.back()];
        open.pop_back();
        for (const ValueId output : node.outputs)
            for (const Use use : output ? model.usesOf(output) : std::vector<Use>())
                if (const NodeId reader = model.ownerIn(Model::mainGraph, use.node);
                    reader && gone.insert(reader).second)
                    open.push_back(reader);
    }
    std::vector<ValueId> ends = model[Model::mainGraph].outputs;
    for (const NodeId id : gone)
        ends.append_range(model[id].inputs);
    edits::CutAtOutputs cut;
    for (std::set<ValueId> seen; const ValueId id : ends)
        if (id && model[id].producer && !gone.contains(model[id].producer) && !model[id].facts.tensor() &&
            seen.insert(id).second)
            cut.values.push_back(Place::of(model, id));
    // That is a remedy only near the end.
    return 4 * gone.size() <= model.operatorCount() ? cut : edits::CutAtOutputs();
}

std::vector<Edit> candidatesFor(const Model& model, const Target& target, const Support::Group& group) {
    const Node& node = model[group.nodes.front()];
    const std::vector<Place> places = Place::of(model, group.nodes);
    std::vector<Edit> all;
    if (group.lack.cause != Cause::Attribute)
        for (const int opset : opsetsThatRun(model, target, node))
            all.emplace_back(edits::SetOpset{opset});
    if (group.lack.cause == Cause::Type && canComputeInAnotherType(node) && node.input(0)) {
        const bool isFloat = isFloating(model[node.input(node.is("Where") ? 1 : 0)].facts.type);
        for (const char* type : isFloat ? std::vector{"float32", "float16"} : std::vector{"int64", "int32", "float32"})
            all.emplace_back(edits::ComputeIn{places, type});
    }
    if (canUnfuse(model, node))
        all.emplace_back(edits::Unfuse{places});
    if (!group.isOnHost)
        all.emplace_back(cutBefore(model, group.nodes));
    return all;
}

} // namespace

void Support::findRemedies(const Model& model, const Target& target, const Progress& progress) {
    constexpr std::size_t mostGroups = 20;
    const auto gravityOf = [](const Support& support) { return std::pair(support.count(false), support.count(true)); };
    const auto helps = [&](const Edit& edit) {
        try {
            Model edited = model;
            edit.applyTo(edited, progress);
            return gravityOf(of(edited, target, progress)) < gravityOf(*this);
        } catch (const Error&) {
            return false;
        }
    };
    std::map<int, bool> opsetHelps;
    const auto helpsAgain = [&](const Edit& edit) {
        const auto* set = edit.as<edits::SetOpset>();
        if (set && !opsetHelps.contains(set->opset))
            opsetHelps[set->opset] = helps(edit);
        return set ? opsetHelps[set->opset] : helps(edit);
    };
    for (Group& group : groups | std::views::take(mostGroups)) {
        const std::vector<Edit> candidates = candidatesFor(model, target, group);
        if (const auto found = std::ranges::find_if(candidates, helpsAgain); found != candidates.end())
            group.remedy = *found;
    }
}

} // namespace fuselens
