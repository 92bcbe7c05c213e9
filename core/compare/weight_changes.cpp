#include "core/compare/weight_changes.h"

#include "core/model/graph/elements.h"
#include "core/run/measures/closeness.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

constexpr std::int64_t chunkSize = 1 << 16;

/// The rows in which `b` is not `a` times `factor`. The search stops once it has found more than `most`.
Integers differingRows(const Tensor& a, const Tensor& b, double factor, std::int64_t most) {
    const double tolerance = std::max(toleranceFor(a.type), toleranceFor(b.type));
    const bool isHalf = a.type == ElementType::Float16 || b.type == ElementType::Float16;
    const double step = isHalf ? 0x1p-23 * std::max(std::abs(factor), 1.0) : 0;
    const std::int64_t rowLength = a.count() / (a.dims.empty() ? 1 : a.dims.front());
    Integers rows;
    for (std::int64_t first = 0; first < a.count() && std::ssize(rows) <= most; first += chunkSize) {
        const std::vector<double> p = numbersOf(a, first, chunkSize);
        const std::vector<double> q = numbersOf(b, first, chunkSize);
        for (std::size_t i = 0; i < p.size(); ++i) {
            const double want = factor * p[i];
            const bool isClose = want == q[i] || std::abs(q[i] - want) <= tolerance * std::abs(q[i]) + step ||
                                 (std::isnan(want) && std::isnan(q[i]));
            if (const std::int64_t row = (first + i) / rowLength; !isClose && (rows.empty() || rows.back() != row))
                rows.push_back(row);
        }
    }
    return rows;
}

double medianRatio(const Tensor& a, const Tensor& b) {
    std::vector<double> ratios;
    for (const auto [p, q] : std::views::zip(numbersOf(a, 0, chunkSize), numbersOf(b, 0, chunkSize)))
        if (std::isnormal(q / p))
            ratios.push_back(q / p);
    std::ranges::sort(ratios);
    return ratios.empty() ? 1 : ratios[ratios.size() / 2];
}

bool areComparable(const Tensor& a, const Tensor& b) {
    return a.dims == b.dims && a.count() > 0 && a.isReadable() && b.isReadable();
}

/// The weights that the nodes read, grouped by shape.
std::map<Integers, std::set<ValueId>> weightsIn(const Model& model, const std::vector<NodeId>& nodes) {
    constexpr std::int64_t fewestElements = 16;
    std::map<Integers, std::set<ValueId>> weights;
    for (const NodeId node : nodes)
        for (const ValueId id : model[node].inputs)
            if (id && model[id].stored && model[id].stored->count() >= fewestElements)
                weights[model[id].stored->dims].insert(id);
    return weights;
}

} // namespace

bool differBeyondRounding(const Tensor& a, const Tensor& b) {
    return areComparable(a, b) && !differingRows(a, b, 1, 0).empty();
}

std::vector<ChangedRows> changedRowsOf(const Model& first, const Model& second, const Difference& difference,
                                       const Progress& progress) {
    std::set<std::pair<ValueId, ValueId>> pairs;
    for (const Difference::Entry& entry : difference.entries) {
        auto others = weightsIn(second, entry.second);
        for (const auto& [dims, own] : weightsIn(first, entry.first))
            if (own.size() == 1 && others[dims].size() == 1)
                pairs.emplace(*own.begin(), *others[dims].begin());
    }
    std::unordered_map<std::string_view, ValueId> named;
    for (const Difference::Entry& entry : difference.entries)
        for (const ValueId id : weightsIn(first, entry.first) | std::views::values | std::views::join)
            named[first[id].name] = id;
    for (const Difference::Entry& entry : difference.entries)
        for (const ValueId id : weightsIn(second, entry.second) | std::views::values | std::views::join)
            if (const auto found = named.find(second[id].name); found != named.end())
                pairs.emplace(found->second, id);

    std::vector<ChangedRows> all;
    for (const auto& [x, y] : pairs) {
        const Tensor& a = *first[x].stored;
        const Tensor& b = *second[y].stored;
        if (!areComparable(a, b) || holdSameData(a, b, progress))
            continue;
        const std::int64_t few = a.dims.front() / 4;
        if (Integers rows = differingRows(a, b, medianRatio(a, b), few); !rows.empty() && std::ssize(rows) <= few)
            all.push_back({y, std::move(rows)});
    }
    return all;
}

} // namespace fuselens
