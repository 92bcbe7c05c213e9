#include "core/values/closeness.h"

#include "core/graph/elements.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace fuselens {

Closeness Closeness::of(const Tensor& want, const Tensor& got) {
    constexpr Closeness apart{0, HUGE_VAL};
    if (want.dims != got.dims)
        return apart;
    constexpr std::int64_t piece = 1 << 14;
    double wantSquared = 0;
    double gotSquared = 0;
    double gapSquared = 0;
    double product = 0;
    for (std::int64_t first = 0; first < want.count(); first += piece)
        for (const auto [a, b] : std::views::zip(numbersOf(want, first, piece), numbersOf(got, first, piece))) {
            // A mask has the lowest number of its type, or an infinity, which would drown all else.
            if (std::abs(a) < 1e38 && std::abs(b) < 1e38) {
                wantSquared += a * a;
                gotSquared += b * b;
                gapSquared += (a - b) * (a - b);
                product += a * b;
            } else if (std::isnan(a) != std::isnan(b) ||
                       (!std::isnan(a) &&
                        (std::signbit(a) != std::signbit(b) || std::min(std::abs(a), std::abs(b)) < 65504))) {
                return apart;
            }
        }
    if (gapSquared == 0)
        return {};
    return {product == 0 ? 0 : std::min(1.0, product / std::sqrt(wantSquared) / std::sqrt(gotSquared)),
            std::sqrt(gapSquared / wantSquared)};
}

void Closeness::merge(const Closeness& other) {
    cosine = std::min(cosine, other.cosine);
    relativeError = std::max(relativeError, other.relativeError);
}

} // namespace fuselens
