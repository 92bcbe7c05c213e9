#include "core/layout/segments.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

namespace fuselens::layout {
namespace {

constexpr int smallestSegment = 30;
constexpr int largestSegment = 120;
constexpr int costOfSplittingGroup = 1000;

/// Depth first from the deepest box, longest branch first, so that a short branch comes just before its reader. What
/// the deepest box does not need, such as a side output, follows its last input.
std::vector<int> readingOrder(const Diagram& diagram) {
    const int count = static_cast<int>(diagram.boxes.size());
    std::vector<std::vector<int>> inputs(count);
    for (const Diagram::Link& link : diagram.links)
        inputs[link.to].push_back(link.from);
    std::vector<int> depth(count);
    for (int box = 0; box < count; ++box) {
        std::ranges::stable_sort(inputs[box], std::greater(), [&](int input) { return depth[input]; });
        depth[box] = inputs[box].empty() ? 0 : depth[inputs[box].front()] + 1;
    }
    std::vector<int> starts(count);
    std::ranges::iota(starts, 0);
    std::ranges::stable_sort(starts, std::greater(), [&](int box) { return depth[box]; });

    std::vector<int> order;
    std::vector<int> place(count, -1);
    std::vector<std::pair<int, std::size_t>> stack;
    for (const int start : starts) {
        if (place[start] >= 0)
            continue;
        const std::size_t first = order.size();
        int attachment = -1;
        for (stack.emplace_back(start, 0); !stack.empty();) {
            auto& [box, next] = stack.back();
            if (next == inputs[box].size()) {
                place[box] = count + static_cast<int>(order.size());
                order.push_back(box);
                stack.pop_back();
            } else if (const int input = inputs[box][next++]; place[input] < 0) {
                stack.emplace_back(input, 0);
            } else if (place[input] < count) {
                attachment = std::max(attachment, place[input]);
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
    using Spans = std::unordered_map<std::int64_t, std::pair<int, int>>;
    const auto widen = [](Spans& spans, std::int64_t key, int from, int to) {
        auto& span = spans.try_emplace(key, from, to).first->second;
        span = {std::min(span.first, from), std::max(span.second, to)};
    };
    Spans values;
    for (const Diagram::Link& link : diagram.links)
        if (place[link.to] - place[link.from] <= largestSegment)
            widen(values, link.value, place[link.from], place[link.to]);
    Spans groups;
    for (const auto [index, box] : std::views::enumerate(diagram.boxes))
        if (box.group >= 0)
            widen(groups, box.group, place[index], place[index]);

    std::vector<int> costs(order.size());
    for (const auto& [spans, cost] : {std::pair{&values, 1}, {&groups, costOfSplittingGroup}})
        for (const auto& [from, to] : *spans | std::views::values) {
            costs[from] += cost;
            costs[to] -= cost;
        }
    std::partial_sum(costs.begin(), costs.end(), costs.begin());
    return costs;
}

} // namespace

std::vector<std::vector<int>> splitIntoSegments(const Diagram& diagram, const std::vector<std::uint32_t>& earlierCuts) {
    const std::vector<int> order = readingOrder(diagram);
    const std::vector<int> costs = costsOfCuts(diagram, order);
    const std::unordered_set<std::uint32_t> kept(earlierCuts.begin(), earlierCuts.end());
    const int count = static_cast<int>(order.size());

    std::vector<std::vector<int>> segments;
    for (int first = 0; first < count;) {
        const int limit = std::min(first + largestSegment, count);
        int last = first;
        while (last < limit && !(kept.contains(diagram.boxes[order[last]].key) && costs[last] < costOfSplittingGroup))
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

} // namespace fuselens::layout
