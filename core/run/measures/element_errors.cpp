#include "core/run/measures/element_errors.h"

#include "core/base/sort_unique.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace fuselens {
namespace {

/// About the lower quartile of the distinct magnitudes. Unlike a mean, it is not raised by masks or box coordinates.
double smallMagnitudeOf(const std::vector<double>& numbers) {
    constexpr std::size_t samples = 4096;
    std::vector<double> magnitudes;
    const std::size_t count = std::min(numbers.size(), samples);
    for (std::size_t i = 0; i < count; ++i) {
        // A prime stride, so that the sample does not keep to one column.
        const double number = numbers[count < samples ? i : i * 1'000'003 % numbers.size()];
        if (std::isfinite(number) && number != 0)
            magnitudes.push_back(std::abs(number));
    }
    sortUnique(magnitudes);
    if (magnitudes.empty())
        return 0;
    // A tiny element may come from cancellation in 1 + x, so allow a few roundings of 1 if others are that large.
    return std::max(std::min(magnitudes[magnitudes.size() / 4], 100 * magnitudes[magnitudes.size() / 50]),
                    3e-3 * std::min(magnitudes.back(), 1.0));
}

/// Attention masks multiply by the lowest float32, where one rounding error is 2e+31 and means nothing.
bool isRoundingOfMask(double number, double error) {
    return std::abs(number) > 1e30 && std::abs(error) <= 4 * 0x1p-24 * std::numeric_limits<float>::max();
}

} // namespace

ElementErrors ElementErrors::between(const Tensor& want, const Tensor& got, bool hasFloorOfOne) {
    if (!isNumeric(want.type))
        return {{want.bytes() == got.bytes() ? 0 : HUGE_VAL}};

    const std::vector<double> a = want.numbers();
    const std::vector<double> b = got.numbers();
    ElementErrors errors{std::vector<double>(a.size())};
    if (isFloating(want.type)) {
        for (std::size_t i = 0; i < a.size(); ++i)
            if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i])))
                errors.elements[i] = std::isfinite(b[i] - a[i]) ? b[i] - a[i] : HUGE_VAL;
    } else {
        // A double cannot tell large integers apart.
        const Integers p = want.integers();
        const Integers q = got.integers();
        for (std::size_t i = 0; i < a.size(); ++i)
            errors.elements[i] = static_cast<double>(static_cast<long double>(q[i]) - static_cast<long double>(p[i]));
    }
    for (const auto [error, number] : std::views::zip(errors.elements, a))
        if (std::isfinite(error) && !isRoundingOfMask(number, error))
            errors.largest = std::max(errors.largest, std::abs(error));
    if ((!isFloating(want.type) && !hasFloorOfOne) ||
        std::ranges::all_of(errors.elements, [](double error) { return error == 0; }))
        return errors;

    // Below this, numbers are subnormal and their rounding error is absolute.
    const double smallestNormal = want.type == ElementType::Float16 ? 0x1p-14 : 0x1p-100;
    const double floor = hasFloorOfOne ? 1 : std::max(smallMagnitudeOf(a), smallestNormal);
    for (std::size_t i = 0; i < a.size(); ++i)
        if (std::isfinite(a[i]))
            errors.elements[i] /= std::abs(a[i]) + floor;
    return errors;
}

} // namespace fuselens
