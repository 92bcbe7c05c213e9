#include "core/picture/preview/sides.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

/// More inputs or outputs than this share a card.
constexpr std::size_t widestRow = 6;
/// An opened group with more nodes than this is divided into smaller folds.
constexpr std::size_t largestFrame = 40;

Chips chipsOf(const Change& change, int coarseness, const Viewpoint& viewpoint) {
    std::unordered_set<ValueId> drawn(std::from_range, viewpoint.openChips);
    for (const Change::Side& side : change.sides)
        for (std::unordered_set<ValueId> opened(std::from_range, viewpoint.openChips);
             const NodeId id : side.nodes | std::views::reverse) {
            if (const Node& node = side.model[id]; opened.contains(node.output(0)))
                opened.insert_range(node.inputs);
            if (const Node& node = side.model[id];
                coarseness == 0 || opened.contains(node.output(0)) || id == side.nodes.back())
                drawn.insert_range(node.outputs);
        }
    for (const auto& result : change.results)
        drawn.insert_range(result);
    return Chips(std::move(drawn));
}

/// Puts the nodes of one side in groups.
class SideGrouper {
public:
    SideGrouper(const Change::Side& side, const Folding& folding) : side_(side), folding_(folding) {}

    bool isUngrouped(NodeId id) const { return !groupOf_.contains(id); }

    void fold(const std::vector<NodeId>& nodes, std::string title = {}, int frame = 0) {
        if (nodes.size() < 2)
            return;
        if (title.empty())
            title = printable(side_.model[nodes.front()].op) + " … " + printable(side_.model[nodes.back()].op);
        const std::string key = formatted("{} from {}", nodes.size(), nodes.front().index);
        const int group = grouping_.add({key, title, frame, folding_.isFolded(key, true)});
        for (const NodeId id : nodes) {
            groupOf_[id] = group;
            outerGroupOf_.try_emplace(id, group);
        }
        if (!grouping_[group].isFolded && nodes.size() > largestFrame)
            foldInto(nodes, largestFrame / 4, group);
    }

    /// Makes at most `count` folds. Each holds consecutive nodes of a topological order, so no cycle arises.
    void foldInto(const std::vector<NodeId>& nodes, std::size_t count, int frame = 0) {
        if (nodes.size() > count)
            for (const auto run : nodes | std::views::chunk((nodes.size() + count - 1) / count))
                fold({std::from_range, run}, {}, frame);
    }

    /// How many cards these nodes have while all their groups are folded.
    std::size_t cardCount(const std::vector<NodeId>& nodes) const {
        std::unordered_set<int> groups;
        std::size_t loose = 0;
        for (const NodeId id : nodes)
            if (isUngrouped(id))
                ++loose;
            else
                groups.insert(outerGroupOf_.at(id));
        return loose + groups.size();
    }

    Grouping finish() && {
        for (const NodeId id : side_.nodes)
            grouping_.put(id, groupOf_[id]);
        return std::move(grouping_);
    }

private:
    const Change::Side& side_;
    const Folding& folding_;
    Grouping grouping_;
    std::unordered_map<NodeId, int> groupOf_;
    std::unordered_map<NodeId, int> outerGroupOf_;
};

bool hasCard(const Model& model, NodeId id, const Chips& chips) {
    return !chips.hides(model, model[id].output(0));
}

/// After folds as Before does. It folds further where it would otherwise have more cards, unless it has more nodes.
std::array<Grouping, 2> groupingsOf(const Change& change, int coarseness, const Folding& folding, const Chips& chips) {
    std::array<Grouping, 2> groupings;
    std::size_t mostCards = SIZE_MAX;
    for (const auto [side, parts, grouping] : std::views::zip(change.sides, change.parts, groupings)) {
        const auto drawn = std::views::filter([&](NodeId id) { return hasCard(side.model, id, chips); });
        const std::vector<NodeId> nodes(std::from_range, side.nodes | drawn);
        SideGrouper grouper(side, folding);
        const auto ungrouped = [&](bool isKept) {
            return std::vector(std::from_range, nodes | std::views::filter([&](NodeId id) {
                                                    return grouper.isUngrouped(id) &&
                                                           change.kept.contains(id) == isKept;
                                                }));
        };
        const bool mayHaveMore = change.countOn(1) > change.countOn(0);
        // The parts need a card each, and the rest needs one.
        const auto hasCards = [&](const Change::Group& part) { return !(part.nodes | drawn).empty(); };
        const bool partsFit = mayHaveMore || std::cmp_less(std::ranges::count_if(parts, hasCards), mostCards);
        if (coarseness < Sides::coarsest && (coarseness >= 2 || nodes.size() >= mostCards) && partsFit)
            for (const Change::Group& part : parts)
                grouper.fold({std::from_range, part.nodes | drawn}, part.title);
        const std::size_t usual = coarseness > 2 ? 1UZ << (Sides::coarsest - coarseness) : nodes.size();
        grouper.foldInto(ungrouped(true), usual);
        const std::vector<NodeId> rest = ungrouped(false);
        const std::size_t others = grouper.cardCount(nodes) - rest.size();
        grouper.foldInto(rest, mayHaveMore ? usual : std::min(usual, std::max(mostCards, others + 1) - others));
        mostCards = grouper.cardCount(nodes);
        grouping = std::move(grouper).finish();
    }
    return groupings;
}

/// The values that either side reads from outside the change.
std::vector<ValueId> inputsOf(const Change& change, const Chips& chips) {
    std::vector<ValueId> inputs;
    std::unordered_set<ValueId> listed(std::from_range, change.results | std::views::elements<0>);
    for (const auto [index, side] : std::views::enumerate(change.sides)) {
        std::unordered_set<ValueId> produced;
        std::vector<ValueId> reads;
        for (const NodeId id : side.nodes) {
            produced.insert_range(side.model[id].outputs);
            if (hasCard(side.model, id, chips))
                reads.append_range(readsOf(side.model, id));
        }
        for (const auto& result : change.results)
            reads.push_back(result.at(index));
        for (const ValueId read : reads)
            if (chips.sourceOf(side.model, read) && !produced.contains(read) && listed.insert(read).second)
                inputs.push_back(read);
    }
    return inputs;
}

std::string roleOfInput(const Change& change, ValueId id) {
    if (change.roles.contains(id))
        return change.roles.at(id);
    return change.sides[0].model[id].facts.elements ? "sizes" : "input";
}

/// The caches that attention extends are results too, and are told from its main one by the input that they continue.
std::string roleOfResult(const Change& change, ValueId id) {
    const Model& after = change.sides[1].model;
    if (change.sides[0].model[id].facts.elements)
        return "sizes";
    if (!change.fused)
        return "result";
    const Node& fused = after[change.fused];
    for (const std::size_t index : {1, 2})
        if (fused.op.ends_with("Attention") && fused.output(index) == id)
            return index == 1 ? "present key" : "present value";
    return "result";
}

/// Values with the same role get a number from the second on.
std::vector<Family> rowOf(const Change& change, const std::vector<ValueId>& values, std::size_t width,
                          std::string (*roleOf)(const Change&, ValueId)) {
    std::vector<Family> row;
    std::map<std::string, int> counts;
    for (const ValueId id : values) {
        const std::string role = roleOf(change, id);
        if (const int count = ++counts[role]; row.size() < width)
            row.push_back({.title = count > 1 ? formatted("{} {}", role, count) : role, .values = {id}});
        else
            row.back().values.push_back(id);
    }
    if (values.size() > width)
        row.back().title = formatted("{} more", row.back().values.size());
    return row;
}

} // namespace

Sides::Sides(const Change& change, int coarseness, const Viewpoint& viewpoint) {
    const Chips chips = chipsOf(change, coarseness, viewpoint);
    const std::size_t width = coarseness + 1 < coarsest ? widestRow : widestRow / 2;
    const std::vector<Family> inputs = rowOf(change, inputsOf(change, chips), width, roleOfInput);
    const std::vector<Family> outputs =
        rowOf(change, {std::from_range, change.results | std::views::elements<0>}, width, roleOfResult);
    std::array groupings = groupingsOf(change, coarseness, viewpoint.folding, chips);
    inputCount = static_cast<int>(inputs.size());
    outputCount = static_cast<int>(outputs.size());
    for (std::size_t index = 0; index < 2; ++index) {
        const Change::Side& side = change.sides.at(index);
        Outline& outline = outlines.at(index) = Outline(side.model, viewpoint, chips, std::move(groupings.at(index)));
        for (const Family& input : inputs)
            outline.addInput(input);
        for (const NodeId id : side.nodes)
            if (hasCard(side.model, id, chips))
                outline.addNode(id, readsOf(side.model, id));
        auto result = change.results.begin();
        for (const Family& output : outputs) {
            std::vector<ValueId> sources;
            while (sources.size() < output.values.size())
                sources.push_back(result++->at(index));
            outline.addOutput(output, sources);
        }
    }
}

int Sides::finestFor(const Change& change) {
    const std::size_t most = std::max(change.sides[0].nodes.size(), change.sides[1].nodes.size());
    if (most > 3 * largestFrame)
        return 3;
    if (!change.parts[0].empty() && most > 10)
        return 2;
    return most > largestFrame / 2 ? 1 : 0;
}

} // namespace fuselens
