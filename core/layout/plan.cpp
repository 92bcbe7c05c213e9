#include "core/layout/layout.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_set>

namespace fuselens::layout {
namespace {

constexpr int smallestSegment = 30;
constexpr int largestSegment = 120;
constexpr int costOfSplittingGroup = 1000;
/// A box with more inputs than this from other segments gets one tag for them all.
constexpr int bundleAbove = 16;
/// A box with more readers than this reaches all but the nearest through tags, since so many long wires hide the rest.
constexpr std::size_t crowd = 12;
constexpr int nearest = 6;

/// Depth first from the deepest box, longest branch first, so that a short branch comes just before its reader. What
/// the deepest box does not need, such as a side output, follows its last input.
std::vector<int> readingOrder(const Diagram& diagram, const LinksByBox& incoming) {
    const int count = static_cast<int>(diagram.boxes.size());
    std::vector<int> depth(count);
    std::vector<bool> isRead(count);
    for (int box = 0; box < count; ++box)
        for (const int link : incoming[box]) {
            depth[box] = std::max(depth[box], depth[diagram.links[link].from] + 1);
            isRead[diagram.links[link].from] = true;
        }
    // Boxes that are read are reached from their readers, unless they lie on a cycle.
    std::vector<int> starts(count);
    std::ranges::iota(starts, 0);
    const auto rest = std::ranges::stable_partition(starts, [&](int box) { return !isRead[box]; });
    std::ranges::stable_sort(starts.begin(), rest.begin(), std::greater(), [&](int box) { return depth[box]; });

    constexpr int unseen = -1;
    std::vector<int> order;
    std::vector<int> place(count, unseen);
    // A box is on it twice: to be opened, and then, as its complement, to be placed.
    std::vector<int> stack;
    for (const int start : starts) {
        const std::size_t first = order.size();
        int attachment = -1;
        for (stack.push_back(start); !stack.empty();) {
            const int box = stack.back();
            stack.pop_back();
            if (box < 0) {
                order.push_back(~box);
            } else if (place[box] == unseen) {
                place[box] = count;
                stack.push_back(~box);
                const auto opened = std::ssize(stack);
                for (const int link : incoming[box] | std::views::reverse)
                    stack.push_back(diagram.links[link].from);
                std::ranges::sort(stack.begin() + opened, stack.end(), {},
                                  [&](int input) { return std::pair(depth[input], -input); });
            } else if (place[box] < count) {
                attachment = std::max(attachment, place[box]);
            }
        }
        for (std::size_t i = first; i < order.size(); ++i)
            place[order[i]] = attachment < 0 ? static_cast<int>(i) : attachment;
    }
    std::ranges::stable_sort(order, {}, [&](int box) { return place[box]; });
    return order;
}

/// For each place in the order, what a cut after it would cross. Far links become tags wherever the cuts are.
std::vector<int> costsOfCuts(const Diagram& diagram, const std::vector<int>& order) {
    std::vector<int> place(order.size());
    for (const auto [index, box] : std::views::enumerate(order))
        place[box] = static_cast<int>(index);

    using Spans = std::vector<std::pair<int, int>>;
    const auto widen = [](Spans& spans, std::size_t key, int from, int to) {
        if (key >= spans.size())
            spans.resize(2 * key + 1, {INT32_MAX, 0});
        spans[key] = {std::min(spans[key].first, from), std::max(spans[key].second, to)};
    };
    Spans producers;
    for (const Diagram::Link& link : diagram.links)
        if (place[link.to] - place[link.from] <= largestSegment)
            widen(producers, link.from, place[link.from], place[link.to]);
    Spans groups;
    for (const auto [index, box] : std::views::enumerate(diagram.boxes))
        if (box.group >= 0)
            widen(groups, box.group, place[index], place[index]);

    std::vector<int> costs(order.size());
    for (const auto& [spans, cost] : {std::pair{&producers, 1}, {&groups, costOfSplittingGroup}})
        for (const auto& [from, to] : *spans)
            if (from < to) {
                costs[from] += cost;
                costs[to] -= cost;
            }
    std::partial_sum(costs.begin(), costs.end(), costs.begin());
    return costs;
}

std::vector<std::vector<int>> splitIntoSegments(const Diagram& diagram, const LinksByBox& incoming,
                                                const std::vector<std::uint32_t>& earlierCuts) {
    const std::vector<int> order = readingOrder(diagram, incoming);
    const std::vector<int> costs = costsOfCuts(diagram, order);
    const std::unordered_set<std::uint32_t> kept(earlierCuts.begin(), earlierCuts.end());
    const int count = static_cast<int>(order.size());

    std::vector<std::vector<int>> segments;
    for (int first = 0; first < count;) {
        const int limit = std::min(first + largestSegment, count);
        int last = first;
        while (last < limit && (costs[last] >= costOfSplittingGroup || !kept.contains(diagram.boxes[order[last]].key)))
            ++last;
        if (last == count) {
            last = count - 1;
        } else if (last == limit) {
            const auto window = std::views::iota(first + smallestSegment, limit) | std::views::reverse;
            last = std::ranges::min(window, {}, [&](int place) { return costs[place]; });
        }
        segments.emplace_back(order.begin() + first, order.begin() + last + 1);
        first = last + 1;
    }
    return segments;
}

} // namespace

LinksByBox::LinksByBox(const Diagram& diagram, int Diagram::Link::* end)
    : starts_(diagram.boxes.size() + 2), links_(diagram.links.size()) {
    for (const Diagram::Link& link : diagram.links)
        ++starts_[link.*end + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto [index, link] : std::views::enumerate(diagram.links))
        links_[starts_[link.*end + 1]++] = static_cast<int>(index);
}

Plan::Plan(Diagram diagram, const std::vector<std::uint32_t>& earlierCuts)
    : diagram(std::move(diagram)), incoming(this->diagram, &Diagram::Link::to),
      outgoing(this->diagram, &Diagram::Link::from), segments(splitIntoSegments(this->diagram, incoming, earlierCuts)),
      segmentOf(this->diagram.boxes.size()) {
    std::vector<int> place(segmentOf.size());
    for (int next = 0; const auto [segment, boxes] : std::views::enumerate(segments))
        for (const int box : boxes) {
            segmentOf[box] = static_cast<int>(segment);
            place[box] = next++;
        }
    std::vector<int> foreignInputs(segmentOf.size());
    for (const Diagram::Link& link : this->diagram.links)
        foreignInputs[link.to] += segmentOf[link.from] != segmentOf[link.to] ? 1 : 0;
    for (const Diagram::Link& link : this->diagram.links) {
        const int distance = segmentOf[link.to] - segmentOf[link.from];
        if (distance != 0 && foreignInputs[link.to] > bundleAbove)
            passages.push_back(Passage::Bundle);
        else if (distance < 0 || distance > 1 ||
                 (outgoing[link.from].size() > crowd && place[link.to] - place[link.from] > nearest))
            passages.push_back(Passage::Tags);
        else
            passages.push_back(distance == 0 ? Passage::Direct : Passage::Ports);
    }
}

} // namespace fuselens::layout
