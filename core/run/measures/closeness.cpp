// A plain cosine is dominated by the largest elements. [2, -1, -10000] and [-1, 2, -10000] have a cosine of almost 1,
// although the logits beside the mask are completely wrong. So a tensor is split into parts, in two ways, and the worst
// part counts:
//
//   - By magnitude. Elements go into a logarithmic histogram, which is cut at wide gaps. This separates logits from
//     their mask; in the example, the part [2, -1] has a cosine of -0.8.
//   - Along each axis. Slices are sorted by their mean exponent, and cut into groups where neighbours differ by a
//     factor of 8. This separates a detector's scores from its box coordinates.
#include "core/run/measures/closeness.h"

#include "core/model/graph/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace fuselens {
namespace {

constexpr Closeness incomparable{0, HUGE_VAL};
/// The least magnitude that a mask value can have.
constexpr double mildestMask = 50;

/// Running sums over some elements of the expected result (`want`) and of the actual one (`got`).
struct Sums {
    double count = 0;
    double wantSquared = 0;
    double gotSquared = 0;
    double errorSquared = 0;
    double product = 0;
    // The sum, minimum and maximum of |want|.
    double sum = 0;
    double least = HUGE_VAL;
    double most = 0;
    bool hasPositives = false;

    void add(double want, double got) {
        const double size = std::abs(want);
        add({1, want * want, got * got, (want - got) * (want - got), want * got, size, size, size, want > 0});
    }

    void add(const Sums& other) {
        for (const auto total :
             {&Sums::count, &Sums::wantSquared, &Sums::gotSquared, &Sums::errorSquared, &Sums::product, &Sums::sum})
            this->*total += other.*total;
        least = std::min(least, other.least);
        most = std::max(most, other.most);
        hasPositives |= other.hasPositives;
    }

    double deviation() const { return std::sqrt(std::max(0.0, wantSquared / count - std::pow(sum / count, 2))); }

    Closeness closeness() const {
        if (errorSquared == 0)
            return {};
        const double error = wantSquared > 0 ? std::sqrt(errorSquared / wantSquared) : 1;
        if (count == 1 && product > 0)
            return {1 / std::hypot(1, error), error};
        return {product == 0 ? 0 : std::clamp(product / std::sqrt(wantSquared) / std::sqrt(gotSquared), -1.0, 1.0),
                error};
    }

    /// Whether this part is mere rounding noise around 0, compared with a part of the given magnitude.
    bool isNegligibleBeside(double magnitude) const { return most < 1e-5 * std::min(1.0, magnitude); }
};

/// `visit` gets the index and both numbers of each element.
void forEachPair(const Tensor& want, const Tensor& got, const auto& visit) {
    constexpr std::int64_t piece = 1 << 14;
    for (std::int64_t index = 0; index < want.count();)
        for (const auto [a, b] : std::views::zip(numbersOf(want, index, piece), numbersOf(got, index, piece)))
            visit(index++, a, b);
}

/// Splits the elements at wide gaps in magnitude, smallest part first. Empty if an element is finite on only one side.
std::optional<std::vector<Sums>> partsByMagnitude(const Tensor& want, const Tensor& got, bool mayOverflow) {
    constexpr int droppedBits = 21; // leaves four buckets for each power of 2
    std::vector<Sums> buckets(1 << (31 - droppedBits));
    bool isIncomparable = false;
    forEachPair(want, got, [&](std::int64_t /*index*/, double a, double b) {
        if (std::abs(a) < 1e38 && std::abs(b) < 1e38)
            buckets[std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(a))) >> droppedBits].add(a, b);
        else if (std::isnan(a) || std::isnan(b))
            isIncomparable |= std::isnan(a) != std::isnan(b) && (!mayOverflow || std::isfinite(a));
        else if (!mayOverflow || std::isfinite(a)) // a mask may be the lowest number of any type, or an infinity
            isIncomparable |= std::signbit(a) != std::signbit(b) || std::min(std::abs(a), std::abs(b)) < 65504;
    });
    if (isIncomparable)
        return {};
    std::erase_if(buckets, [](const Sums& bucket) { return bucket.count == 0; });
    const auto positive = std::ranges::find_last(buckets, true, &Sums::hasPositives);
    const double mostPositive = positive.empty() ? 0 : positive.front().most;
    std::vector<Sums> parts(1);
    for (const Sums& bucket : buckets) {
        const Sums& below = parts.back();
        const double gap = bucket.least - below.most;
        // A mask is negative. It may lie close to the logits if it is one number, and the same on both sides.
        const bool isMask = bucket.least > mostPositive && gap > 0.3 * bucket.least && gap > 3 * below.deviation();
        const bool isFill =
            !bucket.hasPositives && bucket.count > 1 && bucket.least == bucket.most && bucket.errorSquared == 0;
        if (bucket.least >= mildestMask && !below.isNegligibleBeside(1) &&
            (isMask || isFill || bucket.least > 16 * below.most))
            parts.emplace_back();
        parts.back().add(bucket);
    }
    return parts;
}

/// The elements at one index of an axis.
struct AxisSlice {
    Sums part;
    double exponents = 0;
    double nonzero = 0;

    double scale() const { return nonzero > 0 ? exponents / nonzero : -HUGE_VAL; }
};

/// Groups the slices by scale, and returns the lowest cosine of any group.
double cosineOfGroups(std::vector<AxisSlice> slices, const Sums& whole) {
    constexpr double farApart = 3; // in powers of 2
    std::ranges::sort(slices, std::greater(), &AxisSlice::scale);
    double lowest = 1;
    double left = whole.count;
    Sums group;
    for (std::size_t index = 0; index < slices.size(); ++index) {
        group.add(slices[index].part);
        left -= slices[index].part.count;
        // A few channels with small values do not form a group of their own.
        const bool ends = index + 1 == slices.size() ||
                          (slices[index].scale() - slices[index + 1].scale() >= farApart && 10 * left >= whole.count);
        if (ends && !group.isNegligibleBeside(whole.most) && 10 * group.count >= whole.count)
            lowest = std::min(lowest, group.closeness().cosine);
        group = ends ? Sums() : group;
    }
    return lowest;
}

/// The lowest `cosineOfGroups` of any axis. Only the elements of `whole`, the part with the smallest magnitudes, count.
double cosineAlongAxes(const Tensor& want, const Tensor& got, const Sums& whole) {
    constexpr std::int64_t longest = 1 << 12;
    constexpr std::int64_t leastInSlice = 4;
    double lowest = 1;
    for (std::int64_t stride = want.count(); const std::int64_t size : want.dims) {
        stride /= size;
        if (size == 1 || size > longest || want.count() / size < leastInSlice)
            continue;
        std::vector<AxisSlice> slices(size);
        forEachPair(want, got, [&](std::int64_t index, double a, double b) {
            if (const bool isInWhole = std::abs(a) <= whole.most && std::abs(b) < 1e38; !isInWhole)
                return;
            AxisSlice& slice = slices[index / stride % size];
            slice.part.add(a, b);
            slice.exponents += a == 0 ? 0 : std::logb(a);
            slice.nonzero += a == 0 ? 0 : 1;
        });
        lowest = std::min(lowest, cosineOfGroups(std::move(slices), whole));
    }
    return lowest;
}

Closeness ofTexts(const Tensor& want, const Tensor& got) {
    const std::string a = want.bytes();
    const std::string b = got.bytes();
    double unequal = 0;
    for (const auto [one, other] : std::views::zip(std::views::split(a, '\0'), std::views::split(b, '\0')))
        unequal += std::ranges::equal(one, other) ? 0 : 1;
    const double share = unequal / static_cast<double>(want.count());
    return {1 - share, share};
}

} // namespace

Closeness Closeness::of(const Tensor& want, const Tensor& got, bool mayOverflow) {
    if (want.dims != got.dims || isNumeric(want.type) != isNumeric(got.type))
        return incomparable;
    if (want.count() == 0)
        return {};
    if (want.type == ElementType::String)
        return ofTexts(want, got);
    if (!isNumeric(want.type))
        return want.bytes() == got.bytes() ? Closeness() : incomparable;
    const auto parts = partsByMagnitude(want, got, mayOverflow);
    if (!parts)
        return incomparable;
    Closeness worst;
    for (const Sums& part : *parts)
        worst.merge(part.closeness());
    if (want.type == ElementType::Int32 || want.type == ElementType::Int64 || want.type == ElementType::Bool) {
        double unequal = 0;
        forEachPair(want, got, [&](std::int64_t /*index*/, double a, double b) { unequal += a == b ? 0 : 1; });
        worst.cosine = 1 - unequal / static_cast<double>(want.count());
    } else if (parts->front().errorSquared > 0) {
        worst.cosine = std::min(worst.cosine, cosineAlongAxes(want, got, parts->front()));
    }
    return worst;
}

void Closeness::merge(const Closeness& other) {
    cosine = std::min(cosine, other.cosine);
    relativeError = std::max(relativeError, other.relativeError);
}

double toleranceFor(ElementType type) {
    // No finer than 1e-4 even for float64, since patterns accept √2 as 1.4142.
    return std::max(1e-4, 20 * unitRoundoffOf(type));
}

} // namespace fuselens
