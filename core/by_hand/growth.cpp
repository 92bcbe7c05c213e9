#include "core/by_hand/growth.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace fuselens {
namespace {

Dim blocksBefore(const Shape& shape, std::size_t axis) {
    return product({shape.begin(), shape.begin() + axis});
}

} // namespace

Growth::Growth(const std::vector<std::string>& batches)
    : batches_(std::from_range, batches | std::views::transform(&Dim::named)) {}

void Growth::note(const Facts& old, const Facts& now) {
    for (const auto list : {&Facts::shape, &Facts::elements})
        if (old.*list && now.*list)
            for (const auto& [before, after] : std::views::zip(*(old.*list), *(now.*list)))
                if (before.value() && !after.value())
                    grown_.insert(after.hash());
}

bool Growth::has(const Dim& size) const {
    return !size.value() &&
           (grown_.contains(size.hash()) ||
            std::ranges::any_of(size.symbols(), [this](const Dim& symbol) { return grown_.contains(symbol.hash()); }));
}

bool Growth::hasBatch(const Dim& size) const {
    return std::ranges::any_of(size.symbols(),
                               [this](const Dim& symbol) { return std::ranges::contains(batches_, symbol); });
}

std::vector<Growth::Part> Growth::partsOf(const Dim& old, const Dim& now) const {
    if (const auto found = parts_.find(now.hash()); found != parts_.end())
        return found->second;
    for (const Dim& batch : batches_)
        if (const auto each = exactQuotient(now, batch); each && !has(*each) && exactQuotient(old, *each))
            return {{1, *exactQuotient(old, *each), batch}};
    return {{1, old, now}};
}

std::optional<std::int64_t> Growth::sizePerSample(const Dim& old, const Dim& now) const {
    const std::vector<Part> parts = partsOf(old, now);
    if (parts.size() != 1 || parts[0].outer != 1 || !std::ranges::contains(batches_, parts[0].now))
        return {};
    return exactQuotient(old, parts[0].old).and_then(&Dim::value);
}

std::vector<Growth::Part> Growth::partsOf(const Shape& old, const Shape& now) const {
    std::vector<Part> parts;
    for (std::size_t axis = 0; axis < now.size(); ++axis)
        for (const Part& part : has(now[axis]) ? partsOf(old[axis], now[axis]) : std::vector<Part>())
            parts.push_back({blocksBefore(old, axis) * part.outer, part.old, part.now});
    return parts;
}

std::optional<Growth::Reshaped> Growth::reshaped(const Shape& old, const Shape& now, const Shape& to,
                                                 std::size_t rest) {
    if (old.size() != now.size() || std::ranges::contains(to, 0) || std::ranges::contains(old, 0))
        return {};
    Reshaped result{to};
    std::vector<std::vector<Part>> placed(to.size());
    const std::vector<Part> parts = partsOf(old, now);
    for (Part part : parts) {
        const auto isOwn = [&](std::size_t axis) { return to[axis] == part.old && placed[axis].empty(); };
        // A part of size 1 fits several axes. One of its own is best, and the last holds the features.
        const auto merit = [&](std::size_t axis) {
            const auto within = exactQuotient(part.outer, blocksBefore(to, axis));
            const bool fits = within && exactQuotient(to[axis], *within * part.old);
            return std::tuple(fits, isOwn(axis),
                              isOwn(axis) ? axis < now.size() && now[axis] == part.now : axis == rest,
                              axis + 1 < to.size(), within == Dim(1));
        };
        std::size_t axis = to.empty() ? 0 : std::ranges::max(std::views::iota(0UZ, to.size()), {}, merit);
        if (to.empty() || !std::get<0>(merit(axis)))
            return {};
        // A simplifier may have left a batch of 1 anywhere.
        if (parts.size() == 1 && part.old == 1 && part.outer != 1 && hasBatch(part.now) && !isOwn(axis) &&
            (isOwn(0) || axis + 1 == to.size())) {
            result.moved = {std::exchange(part.outer, 1), part.now};
            axis = 0;
        }
        result.shape[axis] = exactQuotient(result.shape[axis], part.old).value_or(1) * part.now;
        placed[axis].push_back({*exactQuotient(part.outer, blocksBefore(to, axis)), part.old, part.now});
    }
    for (const auto& [size, own] : std::views::zip(result.shape, placed))
        if (!own.empty())
            parts_[size.hash()] = own;
    return result;
}

} // namespace fuselens
