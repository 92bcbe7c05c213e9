#include "ui/document/preview.h"

#include "core/edit/transaction.h"

#include <set>

namespace fuselens::ui {
namespace {

constexpr std::size_t readersShown = 3;

using Nodes = std::set<NodeId>;

/// What the two sides have in common.
struct Surroundings {
    /// Nodes of the pattern that are read elsewhere, and so stay.
    Nodes kept;
    std::map<NodeId, std::vector<std::uint32_t>> readers;
    std::vector<ValueId> outputs;

    /// Notes who else reads the results of `nodes`.
    void addReadersOf(const Model& model, const Nodes& nodes) {
        for (const NodeId id : nodes)
            for (const ValueId value : model[id].outputs | std::views::filter(&ValueId::operator bool)) {
                if (model[value].outputCount > 0)
                    outputs.push_back(value);
                for (const Use use : model.usesOf(value))
                    if (!nodes.contains(use.node) && (readers.size() < readersShown || readers.contains(use.node)))
                        readers[use.node].push_back(use.input);
            }
    }
};

Nodes withoutConstants(const Model& model, const std::vector<NodeId>& nodes) {
    return {std::from_range, nodes | std::views::filter([&](NodeId id) { return !model[id].is("Constant"); })};
}

/// Removed nodes are no longer their values' producers, so the order comes from the nodes' own outputs.
std::vector<NodeId> producersFirst(const Model& model, const Nodes& nodes) {
    std::unordered_multimap<ValueId, NodeId> readers;
    std::unordered_map<NodeId, int> awaited;
    for (const NodeId id : nodes)
        for (const ValueId input : model[id].inputs | std::views::filter(&ValueId::operator bool))
            readers.emplace(input, id);
    const auto readersOf = [&](ValueId value) {
        const auto [first, last] = readers.equal_range(value);
        return std::ranges::subrange(first, last) | std::views::values;
    };
    const auto successors = [&](NodeId id) {
        return model[id].outputs | std::views::transform(readersOf) | std::views::join;
    };
    for (const NodeId id : nodes)
        for (const NodeId reader : successors(id))
            ++awaited[reader];
    std::vector<NodeId> order(std::from_range, nodes | std::views::filter([&](NodeId id) { return awaited[id] == 0; }));
    for (std::size_t next = 0; next < order.size(); ++next)
        for (const NodeId reader : successors(order[next]))
            if (--awaited[reader] == 0)
                order.push_back(reader);
    return order;
}

Sheet sideOf(const Model& model, const Nodes& changed, const Marks::Tint& tint, const Surroundings& around) {
    Outline outline(model);
    std::set<ValueId> given;
    const auto add = [&](NodeId id, const std::vector<ValueId>& reads) {
        outline.addNode(id, reads);
        given.insert_range(model[id].outputs);
    };
    const auto addWithProducers = [&](NodeId id, const std::vector<ValueId>& reads) {
        for (const ValueId value : reads)
            if (value && !given.contains(value) && model[value].producer && !model[value].isStoredConstant())
                add(model[value].producer, {});
        add(id, reads);
    };
    Nodes shown = changed;
    shown.insert_range(around.kept);
    for (const NodeId id : producersFirst(model, shown))
        addWithProducers(id, model[id].inputs);
    for (const auto& [reader, inputs] : around.readers) {
        std::vector<ValueId> reads(model[reader].inputs.size());
        for (const std::uint32_t input : inputs)
            reads[input] = model[reader].inputs[input];
        addWithProducers(reader, reads);
    }
    for (const ValueId output : around.outputs)
        outline.addOutput(output);
    Sheet sheet{Scene(std::move(outline), {.isCompact = true}), {.isExclusive = true}};
    for (const NodeId id : changed)
        sheet.marks.tint(sheet.scene.spotOf(id), tint);
    return sheet;
}

Preview previewOf(const Model& before, const Model& after, const PatchEffect& change, const Surroundings& around) {
    const Nodes removed = withoutConstants(before, change.removed);
    return {sideOf(before, removed, {theme::removed, "−"}, around),
            sideOf(after, {std::from_range, change.added}, {theme::added, "+"}, around), removed.size(),
            change.added | std::views::transform([&](NodeId id) { return after[id]; }) |
                std::ranges::to<std::vector>()};
}

} // namespace

Preview Preview::of(const Model& model, const Match& match) {
    Transaction trial = Transaction::trialOn(model);
    const PatchEffect change = trial.apply(match.patch);
    const Model& after = trial.model();
    Surroundings around{
        {std::from_range, match.nodes | std::views::filter([&](NodeId id) { return !after[id].removed; })}};
    around.addReadersOf(model, {std::from_range, match.nodes});
    return previewOf(model, after, change, around);
}

Preview Preview::of(const Model& model, NodeId fused) {
    const auto& origin = model[fused].origin;
    const PatchEffect change{origin->replaced, model.nodes() | std::views::filter([&](NodeId id) {
                                                   return model[id].origin == origin;
                                               }) | std::ranges::to<std::vector>()};
    Surroundings around;
    around.addReadersOf(model, {std::from_range, change.added});
    return previewOf(model, model, change, around);
}

} // namespace fuselens::ui
