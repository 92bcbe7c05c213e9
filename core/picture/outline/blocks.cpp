// The nodes are put in reading order, and a block is a stretch of that order. The longest stretch that repeats itself,
// such as the layers of a transformer, gives one block for each repeat. The rest is cut into blocks of a readable size.
// Both kinds of cut fall where the fewest values cross, which is between residual blocks, and if possible just before a
// layer, so that a Conv stays with its activation.
#include "core/picture/outline/blocks.h"

#include "core/picture/layout/reading_order.h"
#include "core/picture/outline/structure.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

namespace fuselens {
namespace {

constexpr int smallestBlock = 4;
constexpr int largestBlock = 24;
/// Fewer nodes, such as three MaxPool in a row, are a detail of one block.
constexpr int shortestRepetition = 12;

/// The places from `start` up to `end`, in which the nodes recur every `period` places.
struct Repetition {
    int start = 0;
    int end = 0;
    int period = 0;

    int length() const { return end - start; }
};

/// The longest repetition whose periods start at every `stride`th of the `anchors`. `kinds` tells the nodes apart.
Repetition longestRepetitionAt(std::span<const std::uint64_t> kinds, const std::vector<int>& anchors,
                               std::size_t stride) {
    Repetition best;
    Repetition current;
    for (std::size_t next = stride; next < anchors.size(); next += stride) {
        const int start = anchors[next - stride];
        const int period = anchors[next] - start;
        if (!std::ranges::equal(kinds.subspan(current.start, current.period), kinds.subspan(start, period)))
            current = {.start = start, .period = period};
        current.end = anchors[next];
        if (current.length() > std::max(period, best.length()))
            best = current;
    }
    return best;
}

/// Tries the rarest kinds of node as anchors, each of which may occur up to four times in a period.
Repetition longestRepetition(const std::vector<std::uint64_t>& kinds) {
    std::map<std::uint64_t, std::vector<int>> placesOfKind;
    for (int place = 0; place < std::ssize(kinds); ++place)
        placesOfKind[kinds[place]].push_back(place);
    std::vector<std::pair<std::size_t, int>> byRarity;
    for (const auto& [kind, places] : placesOfKind)
        if (places.size() > 2)
            byRarity.emplace_back(places.size(), places.front());
    std::ranges::sort(byRarity);
    Repetition best;
    for (const auto& [count, first] : byRarity | std::views::take(16))
        for (std::size_t stride = 1; stride <= 4; ++stride)
            if (const Repetition found = longestRepetitionAt(kinds, placesOfKind[kinds[first]], stride);
                found.length() > best.length())
                best = found;
    while (best.start > 0 && kinds[best.start - 1] == kinds[best.start - 1 + best.period])
        --best.start;
    while (best.period > 0 && best.end < std::ssize(kinds) && kinds[best.end] == kinds[best.end - best.period])
        ++best.end;
    return best.length() >= shortestRepetition ? best : Repetition();
}

/// For each place in the order, how many earlier nodes are read there or later.
std::vector<int> widthsOf(const layout::Diagram& dataflow, const std::vector<int>& order) {
    std::vector<int> lastRead(order.size());
    for (int place = 0; place < std::ssize(order); ++place) {
        lastRead[order[place]] = place;
        for (const layout::Link link : dataflow[order[place]].incoming)
            lastRead[link.from] = place;
    }
    std::vector<int> widths(order.size() + 1);
    for (int place = 0; place < std::ssize(order); ++place) {
        ++widths[place + 1];
        --widths[lastRead[order[place]] + 1];
    }
    std::partial_sum(widths.begin(), widths.end(), widths.begin());
    return widths;
}

/// Where one more period starts that ends at `end`, if a few other nodes may lie among its own, or else `end`. The
/// first layer of a transformer is such a period, since it also computes the mask.
int startOfLoosePeriod(const std::vector<std::uint64_t>& kinds, int end, int period) {
    int wanted = end + period - 1;
    for (int place = end - 1; place >= std::max(0, end - period - period / 4); --place) {
        if (kinds[place] == kinds[wanted])
            --wanted;
        if (wanted < end)
            return place;
    }
    return end;
}

/// The cuts before, between and after the periods. Of the places where fewest values cross, they take the one that
/// gives the most periods.
std::vector<int> cutsOf(const Repetition& repetition, const std::vector<std::uint64_t>& kinds,
                        const std::vector<int>& costs) {
    const int period = repetition.period;
    // The costs are those of the second period, since the first may read graph inputs, which cost nothing.
    const auto costOf = [&](int start) { return costs[start + period]; };
    std::vector starts(std::from_range, std::views::iota(repetition.start, repetition.start + period));
    std::ranges::stable_sort(starts, {}, costOf);
    std::vector<int> best;
    for (const int start : starts | std::views::take(8)) {
        if (costOf(start) / 2 > costOf(starts.front()) / 2)
            break;
        std::vector<int> cuts;
        if (const int earlier = startOfLoosePeriod(kinds, start, period); earlier < start)
            cuts.push_back(earlier);
        for (int cut = start; cut <= repetition.end; cut += period)
            cuts.push_back(cut);
        if (cuts.size() > best.size())
            best = std::move(cuts);
    }
    return best;
}

/// Adds cuts after the last of the `cuts`, up to one at `end`. Of equally cheap cuts it takes the latest.
void cutUpTo(int end, const std::vector<int>& costs, std::vector<int>& cuts) {
    while (end - cuts.back() > largestBlock) {
        int best = cuts.back() + 2 * smallestBlock;
        for (int place = best; place <= std::min(cuts.back() + largestBlock, end - smallestBlock); ++place)
            if (costs[place] <= costs[best])
                best = place;
        cuts.push_back(best);
    }
    if (end > cuts.back())
        cuts.push_back(end);
}

} // namespace

std::vector<int> blocksOf(const Model& model, const std::vector<NodeId>& nodes, const layout::Diagram& dataflow) {
    const std::vector<int> order = layout::readingOrder(dataflow);
    std::vector<int> costs = widthsOf(dataflow, order);
    std::vector<std::uint64_t> kinds;
    for (std::size_t place = 0; place < order.size(); ++place) {
        const NodeId id = nodes[order[place]];
        const std::uint64_t layer = layerHashOf(model, id);
        kinds.push_back(layer != 0 ? layer : std::hash<std::string>()(model[id].op));
        costs[place] = 2 * costs[place] + (layer == 0);
    }

    std::vector cuts{0};
    const Repetition repetition = longestRepetition(kinds);
    if (repetition.period > 0) {
        const std::vector<int> periods = cutsOf(repetition, kinds, costs);
        cutUpTo(periods.front(), costs, cuts);
        cuts.append_range(periods | std::views::drop(1));
    }
    cutUpTo(static_cast<int>(order.size()), costs, cuts);

    std::vector<int> blocks(nodes.size());
    int block = 0;
    for (std::size_t cut = 1; cut < cuts.size() && cuts.size() > 2; ++cut)
        if (const int size = cuts[cut] - cuts[cut - 1]; size >= smallestBlock || size == repetition.period) {
            ++block;
            for (const int box : std::span(order).subspan(cuts[cut - 1], size))
                blocks[box] = block;
        }
    return blocks;
}

} // namespace fuselens
