#include "core/picture/layout/reading_order.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace fuselens::layout {

std::vector<int> readingOrder(const Diagram& diagram) {
    const int count = diagram.size();
    std::vector<int> depth(count);
    std::vector<bool> isRead(count);
    for (int box = 0; box < count; ++box)
        for (const Link link : diagram[box].incoming) {
            depth[box] = std::max(depth[box], depth[link.from] + 1);
            isRead[link.from] = true;
        }
    // Boxes that are read are reached from their readers, unless they lie on a cycle.
    std::vector<int> starts(count);
    std::ranges::iota(starts, 0);
    const auto rest = std::ranges::stable_partition(starts, [&](int box) { return !isRead[box]; });
    std::ranges::stable_sort(starts.begin(), rest.begin(), std::greater(), [&](int box) { return depth[box]; });

    constexpr int unseen = -1;
    std::vector<int> order;
    std::vector<int> place(count, unseen);
    // Each box is pushed twice: to visit its inputs, and then as ~box to be appended to the order.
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
                for (const Link link : diagram[box].incoming | std::views::reverse)
                    stack.push_back(link.from);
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

} // namespace fuselens::layout
