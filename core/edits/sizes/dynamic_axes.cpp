#include "core/edits/sizes/dynamic_axes.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace fuselens {
namespace {

Dim blocksBefore(const Shape& shape, std::size_t axis) {
    return product({shape.begin(), shape.begin() + axis});
}

} // namespace

DynamicAxes::DynamicAxes(const std::vector<std::string>& batches)
    : batches_(std::from_range, batches | std::views::transform(&Dim::named)) {}

void DynamicAxes::note(const Facts& old, const Facts& now) {
    for (const auto list : {&Facts::shape, &Facts::elements})
        if (old.*list && now.*list)
            for (const auto& [before, after] : std::views::zip(*(old.*list), *(now.*list)))
                if (before.value() && !after.value())
                    dynamic_.insert(after.hash());
}

bool DynamicAxes::has(const Dim& size) const {
    return !size.value() &&
           (dynamic_.contains(size.hash()) || std::ranges::any_of(size.symbols(), [this](const Dim& symbol) {
                return dynamic_.contains(symbol.hash());
            }));
}

bool DynamicAxes::hasBatch(const Dim& size) const {
    return std::ranges::any_of(size.symbols(),
                               [this](const Dim& symbol) { return std::ranges::contains(batches_, symbol); });
}

bool DynamicAxes::hasLength(const Dim& size) const {
    return std::ranges::any_of(size.symbols(), [this](const Dim& symbol) {
        return dynamic_.contains(symbol.hash()) && !std::ranges::contains(batches_, symbol);
    });
}

std::ptrdiff_t DynamicAxes::lengthsIn(const Shape& shape) const {
    return std::ranges::count_if(shape, [this](const Dim& size) { return hasLength(size); });
}

std::optional<std::size_t> DynamicAxes::split(Part& part, const Shape& to, std::size_t rest, Reshaped& result) {
    const auto elementsBefore = [&](std::size_t axis) {
        return exactQuotient(blocksBefore(to, axis), part.outer).and_then(&Dim::value).value_or(0);
    };
    std::size_t axis = 0;
    while (axis < to.size() && elementsBefore(axis + 1) <= 1)
        ++axis;
    const std::int64_t old = part.old.value().value_or(0);
    if (axis == to.size() || old % elementsBefore(axis + 1) != 0 || !exactQuotient(part.outer, blocksBefore(to, axis)))
        return {};
    std::int64_t share = elementsBefore(axis + 1);
    if (rest > axis && rest < to.size() && elementsBefore(rest) > 0 && elementsBefore(rest) < old && to[rest].value()) {
        axis = rest;
        share = std::min(*to[rest].value(), old / elementsBefore(rest));
        part.outer = blocksBefore(to, rest);
    }
    if (old % share != 0 || result.quotients.contains(axis) || !exactQuotient(result.shape[axis], share))
        return {};
    result.isGuess |= axis != rest;
    result.quotients[axis] = {*exactQuotient(result.shape[axis], share) * part.now, old / share};
    part = {part.outer, share, Dim::wholeQuotient(part.now, old / share)};
    return axis;
}

std::vector<DynamicAxes::Part> DynamicAxes::partsOf(const Dim& old, const Dim& now) const {
    if (const auto found = parts_.find(now.hash()); found != parts_.end())
        return found->second;
    for (const Dim& batch : batches_)
        if (const auto each = exactQuotient(now, batch); each && !has(*each) && exactQuotient(old, *each))
            return {{1, *exactQuotient(old, *each), batch}};
    return {{1, old, now}};
}

std::optional<std::int64_t> DynamicAxes::sizePerSample(const Dim& old, const Dim& now) const {
    const std::vector<Part> parts = partsOf(old, now);
    if (parts.size() != 1 || parts[0].outer != 1 || !std::ranges::contains(batches_, parts[0].now))
        return {};
    return exactQuotient(old, parts[0].old).and_then(&Dim::value);
}

std::vector<DynamicAxes::Part> DynamicAxes::partsOf(const Shape& old, const Shape& now) const {
    std::vector<Part> parts;
    for (std::size_t axis = 0; axis < now.size(); ++axis)
        for (const Part& part : has(now[axis]) ? partsOf(old[axis], now[axis]) : std::vector<Part>())
            parts.push_back({blocksBefore(old, axis) * part.outer, part.old, part.now});
    return parts;
}

std::optional<DynamicAxes::Reshaped> DynamicAxes::reshaped(const Shape& old, const Shape& now, const Shape& to,
                                                           std::size_t rest) {
    if (old.size() != now.size() || to.empty() || std::ranges::contains(to, 0) || std::ranges::contains(old, 0))
        return {};
    Reshaped result{to};
    std::vector<std::vector<Part>> placed(to.size());
    const std::vector<Part> parts = partsOf(old, now);
    for (int loneWindows = 0; Part part : parts) {
        const auto isOwn = [&](std::size_t axis) { return to[axis] == part.old && placed[axis].empty(); };
        const auto wasThere = [&](std::size_t axis) { return axis < now.size() && now[axis] == part.now; };
        // A part of size 1 fits several axes. Prefer an axis of its own, and avoid the last, which holds the features.
        const auto score = [&](std::size_t axis) {
            const auto within = exactQuotient(part.outer, blocksBefore(to, axis));
            const bool fits = within && exactQuotient(to[axis], *within * part.old);
            return std::tuple(fits, isOwn(axis), isOwn(axis) ? wasThere(axis) : axis == rest, axis + 1 < to.size(),
                              within == Dim(1));
        };
        std::size_t axis = std::ranges::max(std::views::iota(0UZ, to.size()), {}, score);
        if (!std::get<0>(score(axis))) {
            const auto shared = hasBatch(part.now) ? std::nullopt : split(part, to, rest, result);
            if (!shared)
                return {};
            axis = *shared;
        } else if (result.quotients.contains(axis)) {
            Dim& whole = result.quotients[axis].front();
            whole = exactQuotient(whole, part.old).value_or(1) * part.now;
        } else if (hasLength(part.now) && part.old == 1) {
            const auto mayBeIt = [&](std::size_t other) { return std::get<0>(score(other)) && isOwn(other); };
            result.isGuess |= axis != rest && !wasThere(axis) &&
                              std::ranges::count_if(std::views::iota(0UZ, to.size()), mayBeIt) != 1;
        } else if (hasLength(part.now) && axis > 1 && to[axis - 1] == 1 && isOwn(axis)) {
            result.isGuess |= ++loneWindows > 1; // an image as 1 × 7 × 1 × 7 may be one window of many
        }
        // A simplifier may have left a batch of 1 anywhere.
        if (parts.size() == 1 && part.old == 1 && part.outer != 1 && hasBatch(part.now) && !isOwn(axis) &&
            (isOwn(0) || axis + 1 == to.size())) {
            result.moved = {std::exchange(part.outer, 1), part.now};
            axis = 0;
        }
        result.shape[axis] = exactQuotient(result.shape[axis], part.old).value_or(1) * part.now;
        placed[axis].push_back({*exactQuotient(part.outer, blocksBefore(to, axis)), part.old, part.now});
    }
    remember(result.shape, placed);
    return result;
}

void DynamicAxes::remember(const Shape& shape, const std::vector<std::vector<Part>>& parts) {
    for (const auto& [size, own] : std::views::zip(shape, parts))
        if (!own.empty())
            parts_[size.hash()] = own;
}

} // namespace fuselens
