// The cuts minimize the sum of the squared heights of the columns, which makes them equally tall, plus a penalty for
// each value and each frame that a cut divides. Dynamic programming over the rows finds them.
#include "core/picture/layout/columns.h"

#include <cmath>
#include <numeric>
#include <set>

namespace fuselens::layout {
namespace {

/// The penalties, as shares of the squared height of an even column.
constexpr double costOfCrossing = 0.05;
constexpr double costOfSplitFrame = 0.4;

double centreOf(const Rect& box) {
    return std::round(box.y + box.height / 2);
}

double penaltyOfCut(double y, const Diagram& diagram, const std::vector<Rect>& boxes, const std::vector<Rect>& frames) {
    std::set<std::uint32_t> crossing;
    for (int box = 0; box < diagram.size(); ++box)
        for (const Link link : diagram[box].incoming)
            if (centreOf(boxes[link.from]) < y && y < centreOf(boxes[box]))
                crossing.insert(link.value);
    double penalty = costOfCrossing * static_cast<double>(crossing.size());
    for (const Rect& frame : frames)
        penalty += frame.y < y && y < frame.y + frame.height ? costOfSplitFrame : 0;
    return penalty;
}

} // namespace

std::vector<std::vector<int>> columnsOf(const Diagram& diagram, const std::vector<Rect>& boxes,
                                        const std::vector<Rect>& frames, int count) {
    std::map<double, std::vector<int>> rows;
    for (int box = 0; box < diagram.size(); ++box)
        rows[centreOf(boxes[box])].push_back(box);
    if (std::ssize(rows) < 2Z * count)
        return {};

    // A cut may lie before the first row, between two rows, and after the last.
    std::vector cuts{rows.begin()->first};
    for (const auto [above, below] : rows | std::views::keys | std::views::pairwise)
        cuts.push_back((above + below) / 2);
    cuts.push_back(rows.rbegin()->first);
    const double even = (cuts.back() - cuts.front()) / count;

    // `best[k][end]` is the least cost of k columns that end at that cut, and the cut at which the last one starts.
    std::vector best(count + 1, std::vector(cuts.size(), std::pair(HUGE_VAL, 0UZ)));
    best[0][0].first = 0;
    for (std::size_t end = 1; end < cuts.size(); ++end) {
        const double penalty = penaltyOfCut(cuts[end], diagram, boxes, frames);
        for (int k = 1; k <= count; ++k)
            for (std::size_t start = 0; start < end; ++start)
                best[k][end] = std::min(
                    best[k][end],
                    {best[k - 1][start].first + penalty + std::pow((cuts[end] - cuts[start]) / even, 2), start});
    }
    std::vector<std::vector<int>> columns(count);
    for (std::size_t end = cuts.size() - 1; count > 0; --count) {
        const std::size_t start = best[count][end].second;
        for (const auto& [y, row] : rows | std::views::take(end) | std::views::drop(start))
            columns[count - 1].append_range(row);
        end = start;
    }
    return columns;
}

} // namespace fuselens::layout
