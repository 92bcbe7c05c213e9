// Where to cut. Each value that crosses a cut costs a port or a tag, so a cut after a box costs the number of nearby
// producers that still have a reader to come, plus a high penalty for splitting a group. The cuts are chosen greedily:
// from the start of a segment, take a cut of the earlier plan if one is within 120 boxes, and otherwise the cheapest
// cut after 30 to 120 boxes. Keeping the earlier cuts is what keeps an edit from moving the rest of the picture.
//
// For the boxes a, b, c, d with the links a→b→c→d and the residual a→c, the cuts after a, b and c cost 1, 2 and 1. So
// cuts tend to fall between residual blocks, which makes repeated layers into equal segments that share a layout.
#include "core/picture/layout/plan.h"

#include "core/base/sort_unique.h"
#include "core/picture/layout/reading_order.h"

#include <numeric>
#include <unordered_map>

namespace fuselens::layout {
namespace {

constexpr int smallestSegment = 30;
constexpr int largestSegment = 120;
constexpr int costOfSplittingGroup = 1000;
/// A box with more inputs than this from other segments gets one tag for them all.
constexpr int mostUnbundledInputs = 16;
/// A box with more readers than this reaches the distant ones through tags, since so many long wires hide the rest.
constexpr std::size_t mostDirectReaders = 12;
constexpr int nearDistance = 6;

/// The cost of a cut after each place in the order. Long links are free, since they become tags wherever the cuts are.
std::vector<int> costsOfCuts(const Diagram& diagram, const std::vector<int>& order, const Plan::GroupOf& groupOf) {
    const int count = static_cast<int>(order.size());
    std::vector<int> costs(count);
    const auto charge = [&](int from, int to, int cost) {
        costs[from] += cost;
        costs[to] -= cost;
    };
    // For each producer and each group, the last place up to which cuts have been charged for it.
    std::unordered_map<int, int> producers;
    std::unordered_map<const void*, int> groups;
    for (int place = 0; place < count; ++place) {
        for (const Link link : diagram[order[place]].incoming)
            if (const auto found = producers.find(link.from); found != producers.end())
                charge(std::exchange(found->second, place), place, 1);
        producers[order[place]] = place;
        if (place >= largestSegment)
            producers.erase(order[place - largestSegment]);
        if (const void* group = groupOf ? groupOf(order[place]) : nullptr)
            charge(std::exchange(groups.try_emplace(group, place).first->second, place), place, costOfSplittingGroup);
    }
    std::partial_sum(costs.begin(), costs.end(), costs.begin());
    return costs;
}

/// Widens each of the sorted `segments` by `margin`, and merges them into inclusive ranges (first, last).
std::vector<std::pair<int, int>> runsAround(const std::vector<int>& segments, int margin, int count) {
    std::vector<std::pair<int, int>> runs;
    for (const int segment : segments) {
        if (runs.empty() || runs.back().second + 1 < segment - margin)
            runs.emplace_back(std::max(0, segment - margin), 0);
        runs.back().second = std::min(count - 1, segment + margin);
    }
    return runs;
}

} // namespace

Plan::Plan(Diagram diagram, const GroupOf& groupOf, const Cuts& earlier) : diagram_(std::move(diagram)) {
    segments_ = cut(readingOrder(diagram_), groupOf, earlier);
    indexSegments();
}

Plan Plan::uncut(Diagram diagram) {
    const std::vector boxes(std::from_range, std::views::iota(0, diagram.size()));
    Plan plan = cutInto(std::move(diagram), {boxes});
    plan.isUncut_ = true;
    return plan;
}

Plan Plan::cutInto(Diagram diagram, const std::vector<std::vector<int>>& segments) {
    Plan plan;
    plan.diagram_ = std::move(diagram);
    for (const std::vector<int>& boxes : segments) {
        const int id = plan.segmentCount();
        plan.segments_.push_back({id, std::make_shared<std::vector<int>>(boxes)});
        plan.indexOfSegment_.push_back(id);
        for (int place = 0; place < std::ssize(boxes); ++place)
            plan.locations_.edit({static_cast<std::uint32_t>(boxes[place])}) = {id, place};
    }
    return plan;
}

std::optional<std::vector<int>> Plan::moveTo(Diagram diagram, const std::vector<int>& touched, const GroupOf& groupOf) {
    diagram_ = std::move(diagram);
    std::vector<int> changed;
    for (const int box : touched)
        if (isPlaced(box))
            changed.push_back(segmentOf(box));
    sortUnique(changed);

    // The neighbouring segments are cut again too, so that a cut can move out of a new group.
    const auto firstNewId = std::ssize(indexOfSegment_);
    std::vector<Entry> next;
    auto taken = segments_.begin();
    for (const auto& [first, last] : runsAround(changed, 1, segmentCount())) {
        Cuts kept;
        for (int segment = first; segment <= last; ++segment)
            for (const int box : boxesOf(segment) | std::views::reverse)
                if (!diagram_[box].isRemoved) {
                    kept.insert(diagram_[box].key);
                    break;
                }
        next.insert(next.end(), taken, segments_.begin() + first);
        next.append_range(cut(orderOf(first, last), groupOf, kept));
        taken = segments_.begin() + last + 1;
    }
    next.insert(next.end(), taken, segments_.end());
    segments_ = std::move(next);
    indexSegments();

    const auto leadsForward = [this](Link link) {
        return isPlaced(link.from) &&
               std::pair(segmentOf(link.from), placeOf(link.from)) < std::pair(segmentOf(link.to), placeOf(link.to));
    };
    const auto isInOrder = [&](int box) {
        return diagram_[box].isRemoved || (isPlaced(box) && std::ranges::all_of(diagram_[box].incoming, leadsForward));
    };
    if (!std::ranges::all_of(touched, isInOrder))
        return {};

    changed.clear();
    for (int segment = 0; segment < segmentCount(); ++segment)
        if (segments_[segment].id >= firstNewId)
            changed.push_back(segment);
    std::vector<int> different;
    for (const auto& [first, last] : runsAround(changed, 1, segmentCount()))
        different.append_range(std::views::iota(first, last + 1));
    return different;
}

Routing Plan::routingOf(Link link) const {
    if (isUncut_)
        return Routing::Direct;
    const int distance = segmentOf(link.to) - segmentOf(link.from);
    if (distance != 0 && locationOf(link.to).isBundled)
        return Routing::Bundle;
    const auto boxesApart =
        placeOf(link.to) - placeOf(link.from) + distance * std::ssize(boxesOf(segmentOf(link.from)));
    if (distance < 0 || distance > 1 ||
        (diagram_[link.from].outgoing.size() > mostDirectReaders && boxesApart > nearDistance))
        return Routing::Tags;
    return distance == 0 ? Routing::Direct : Routing::Ports;
}

Plan::Cuts Plan::cuts() const {
    Cuts keys;
    for (int segment = 0; segment + 1 < segmentCount(); ++segment)
        keys.insert(diagram_[boxesOf(segment).back()].key);
    return keys;
}

std::vector<Plan::Entry> Plan::cut(const std::vector<int>& order, const GroupOf& groupOf, const Cuts& kept) {
    const std::vector<int> costs = costsOfCuts(diagram_, order, groupOf);
    const int count = static_cast<int>(order.size());
    std::vector<Entry> segments;
    for (int first = 0; first < count;) {
        const int limit = std::min(first + largestSegment, count);
        int last = first;
        while (last < limit && (costs[last] >= costOfSplittingGroup || !kept.contains(diagram_[order[last]].key)))
            ++last;
        if (last == count) {
            last = count - 1;
        } else if (last == limit) {
            last = limit - 1;
            for (int place = last; place >= first + smallestSegment; --place)
                last = costs[place] < costs[last] ? place : last;
        }
        const int id = static_cast<int>(indexOfSegment_.size());
        indexOfSegment_.push_back(0);
        segments.push_back({id, std::make_shared<std::vector<int>>(order.begin() + first, order.begin() + last + 1)});
        for (int place = first; place <= last; ++place)
            locations_.edit({static_cast<std::uint32_t>(order[place])}) = {id, place - first};
        const auto isForeign = [&](Link link) { return locationOf(link.from).segmentId != id; };
        for (const int box : *segments.back().boxes)
            if (std::ranges::count_if(diagram_[box].incoming, isForeign) > mostUnbundledInputs)
                locations_.edit({static_cast<std::uint32_t>(box)}).isBundled = true;
        first = last + 1;
    }
    return segments;
}

void Plan::indexSegments() {
    for (int segment = 0; segment < segmentCount(); ++segment)
        indexOfSegment_[segments_[segment].id] = segment;
}

std::vector<int> Plan::orderOf(int first, int last) const {
    std::vector<int> order;
    std::unordered_set<int> opened;
    // Each box is pushed twice: to visit its inputs, and then as ~box to be appended to the order.
    std::vector<int> stack;
    for (int segment = first; segment <= last; ++segment)
        for (const int placed : boxesOf(segment))
            for (stack.push_back(placed); !stack.empty();) {
                const int box = stack.back();
                stack.pop_back();
                if (box < 0) {
                    order.push_back(~box);
                } else if (!diagram_[box].isRemoved && opened.insert(box).second) {
                    stack.push_back(~box);
                    for (const Link link : diagram_[box].incoming | std::views::reverse)
                        if (!isPlaced(link.from))
                            stack.push_back(link.from);
                }
            }
    return order;
}

} // namespace fuselens::layout
