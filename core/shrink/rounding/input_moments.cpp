#include "core/shrink/rounding/input_moments.h"

#include "core/base/hash.h"
#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fuselens {
namespace {

/// Of all sets together.
constexpr std::int64_t mostRowsObserved = 8192;
/// A wider layer is cut into panels, so that time and memory grow only in proportion to its weights.
constexpr std::int64_t widestStretch = 1536;
constexpr std::size_t examplesKept = 128;
constexpr std::size_t setsWithExtremes = 32;

float medianOf(std::vector<float> numbers) {
    const auto middle = numbers.begin() + std::ssize(numbers) / 2;
    std::ranges::nth_element(numbers, middle);
    return *middle;
}

/// One spatial axis of a convolution. Strides are left out, since a patch between two others is just as typical.
struct PatchAxis {
    std::int64_t size = 0;
    std::int64_t taps = 0;
    std::int64_t dilation = 1;
    std::int64_t padding = 0;

    std::int64_t positions() const { return std::max(1Z, size + 2 * padding - (taps - 1) * dilation); }
};

/// For each tap of the patch at this position, its offset within a channel, or -1 in the padding.
Integers offsetsOfPatch(const std::vector<PatchAxis>& axes, std::int64_t position) {
    Integers offsets{0};
    for (std::int64_t stride = 1; const PatchAxis& axis : axes | std::views::reverse) {
        Integers wider;
        for (std::int64_t tap = 0; tap < axis.taps; ++tap) {
            const std::int64_t at = position % axis.positions() - axis.padding + tap * axis.dilation;
            for (const std::int64_t offset : offsets)
                wider.push_back(offset < 0 || at < 0 || at >= axis.size ? -1 : offset + at * stride);
        }
        offsets = std::move(wider);
        position /= axis.positions();
        stride *= axis.size;
    }
    return offsets;
}

} // namespace

InputMoments::InputMoments(std::int64_t width, std::size_t sets, bool compensates)
    : overallExtremes{std::vector<float>(width), std::vector<float>(width)}, width_(width), sets_(sets), sums_(width),
      sumsOfSquares_(width), pending_(width, 0) {
    const std::int64_t count = compensates ? (width + widestStretch - 1) / widestStretch : 0;
    const std::int64_t groups = (width + columnsInGroup - 1) / columnsInGroup;
    const auto startOf = [&](std::int64_t index) { return std::min(width, index * groups / count * columnsInGroup); };
    for (std::int64_t index = 0; index < count; ++index) {
        const auto columns = std::views::iota(startOf(index), startOf(index + 1));
        panels.emplace_back(Integers(std::from_range, columns), Matrix(std::ssize(columns), std::ssize(columns)));
    }
}

std::int64_t InputMoments::drawBelow(std::int64_t count) {
    return static_cast<std::int64_t>(mix(0, draws_++) % static_cast<std::uint64_t>(count));
}

std::vector<std::int64_t> InputMoments::pickAmong(std::int64_t count) {
    const std::int64_t wanted = std::min(count, (mostRowsObserved - 1) / static_cast<std::int64_t>(sets_) + 1);
    Integers picked;
    for (std::int64_t index = 0; index < wanted; ++index)
        picked.push_back((index * count + drawBelow(count)) / wanted);
    return picked;
}

void InputMoments::addRowsOf(const Tensor& input) {
    const std::vector<float> numbers = floatsOf(input);
    const std::int64_t count = std::ssize(numbers) / width_;
    std::array own{std::vector<float>(width_), std::vector<float>(width_)};
    for (const auto row : numbers | std::views::chunk(width_))
        for (auto [number, lowest, highest] : std::views::zip(row, own[0], own[1])) {
            lowest = std::min(lowest, number);
            highest = std::max(highest, number);
        }
    for (std::int64_t column = 0; column < width_; ++column) {
        overallExtremes[0][column] = std::min(overallExtremes[0][column], own[0][column]);
        overallExtremes[1][column] = std::max(overallExtremes[1][column], own[1][column]);
    }
    const Integers picked = pickAmong(count);
    Matrix rows(width_, std::ssize(picked));
    for (const auto [index, row] : std::views::enumerate(picked))
        std::ranges::copy(std::span(numbers).subspan(row * width_, width_), rows.column(index).begin());
    rowsPerSet += static_cast<double>(count) / static_cast<double>(sets_);
    if (extremes.size() * sets_ <= setsSeen_++ * setsWithExtremes && count > 0)
        extremes.push_back(std::move(own));
    add(std::move(rows), /*limitsNorms=*/true);
}

void InputMoments::addPatchesOf(const Tensor& input, const Node& convolution, const Integers& filterDims) {
    const auto listOf = [&](const char* name) {
        const auto* list = convolution.find<Integers>(name);
        return list ? *list : Integers();
    };
    const Integers dilations = listOf("dilations");
    const bool isPadded = convolution.text("auto_pad", "").starts_with("SAME") ||
                          std::ranges::any_of(listOf("pads"), [](std::int64_t pad) { return pad > 0; });
    std::vector<PatchAxis> axes;
    std::int64_t positions = 1;
    std::int64_t channelSize = 1;
    for (std::size_t axis = 2; axis < filterDims.size(); ++axis) {
        const std::int64_t dilation = axis - 2 < dilations.size() ? dilations[axis - 2] : 1;
        axes.emplace_back(input.dims.at(axis), filterDims[axis], dilation,
                          isPadded ? (filterDims[axis] - 1) * dilation / 2 : 0);
        positions *= axes.back().positions();
        channelSize *= axes.back().size;
    }
    // Each group of channels counts like a further picture of the batch.
    const std::vector<float> numbers = floatsOf(input);
    const std::int64_t groupSize = filterDims[1] * channelSize;
    const Integers picked = pickAmong(groupSize == 0 ? 0 : std::ssize(numbers) / groupSize * positions);
    Matrix rows(width_, std::ssize(picked));
    for (const auto [index, patch] : std::views::enumerate(picked)) {
        const Integers offsets = offsetsOfPatch(axes, patch % positions);
        auto next = rows.column(index).begin();
        for (std::int64_t channel = 0; channel < filterDims[1]; ++channel)
            for (const std::int64_t offset : offsets)
                *next++ = offset < 0 ? 0 : numbers[patch / positions * groupSize + channel * channelSize + offset];
    }
    rowsPerSet += static_cast<double>(input.dims.front() * positions) /
                  static_cast<double>(std::ranges::fold_left(listOf("strides"), sets_, std::multiplies()));
    add(std::move(rows), /*limitsNorms=*/false);
}

void InputMoments::add(Matrix rows, bool limitsNorms) {
    // A decoder's first token can be a thousand times as large as the others, and would then be all that counts.
    constexpr float mostSquaredNorm = 64;
    if (rows.columns == 0)
        return;
    std::vector<float> norms;
    for (std::int64_t index = 0; index < rows.columns; ++index)
        norms.push_back(std::transform_reduce(rows.column(index).begin(), rows.column(index).end(),
                                              rows.column(index).begin(), 0.F));
    const float limit = limitsNorms ? mostSquaredNorm * medianOf(norms) : 0;
    const auto weightOf = [&](std::int64_t index) { return limit > 0 ? std::min(1.F, limit / norms[index]) : 1.F; };
    while (examples.size() * std::min(sets_, setsWithExtremes) < examplesKept * extremes.size()) {
        const std::int64_t index = drawBelow(rows.columns);
        examples.emplace_back(std::vector(std::from_range, rows.column(index)), extremes.size() - 1, weightOf(index));
    }
    for (std::int64_t index = 0; index < rows.columns; ++index)
        for (const float gain = std::sqrt(weightOf(index));
             auto [number, sum, sumOfSquares] : std::views::zip(rows.column(index), sums_, sumsOfSquares_)) {
            number *= gain;
            sum += number;
            sumOfSquares += static_cast<double>(number) * number;
        }
    count_ += static_cast<double>(rows.columns);
    pending_.numbers.append_range(rows.numbers);
    pending_.columns += rows.columns;
    if (pending_.columns >= 256)
        flush();
}

void InputMoments::flush() {
    for (Panel& panel : panels)
        if (pending_.columns > 0)
            addOuterProducts(panel.shares, pending_, panel.columns.front());
    pending_ = Matrix(width_, 0);
}

void InputMoments::finish() {
    flush();
    for (const auto [sum, sumOfSquares] : std::views::zip(sums_, sumsOfSquares_)) {
        means.push_back(static_cast<float>(sum / count_));
        squares.push_back(static_cast<float>(sumOfSquares / count_));
    }
    const float total = std::reduce(squares.begin(), squares.end());
    isUsable = std::isnormal(total);
    if (!isUsable)
        return;
    const float floor = 0.02F * medianOf(squares) + 1e-5F * total / static_cast<float>(width_);
    for (float& square : squares)
        square += floor;
    importance = squares;
    for (Panel& panel : panels)
        isUsable &= factorise(panel, panel.columns.front());
}

void InputMoments::sortByImportance(Integers& columns) const {
    const auto keyOf = [this](std::int64_t column, std::int64_t size) {
        const std::int64_t first = column / size * size;
        return std::pair(std::ranges::max(std::span(squares).subspan(first, std::min(size, width_ - first))), first);
    };
    std::ranges::sort(columns, {}, [&](std::int64_t column) {
        return std::array{keyOf(column, columnsInGroup), keyOf(column, columnsInGroup / 2), keyOf(column, 1)};
    });
}

bool InputMoments::factorise(Panel& panel, std::int64_t first) {
    const std::int64_t size = panel.shares.rows;
    // The fewer rows there were for each column, the more of the correlations are chance, and the less they count.
    const auto damping = static_cast<float>(0.02 + 1.2 * static_cast<double>(size) / count_);
    sortByImportance(panel.columns);
    std::vector<float> deviations;
    for (const std::int64_t column : panel.columns)
        deviations.push_back(std::sqrt(squares[column]));
    Matrix factor(size, size);
    for (std::int64_t k = 0; k < size; ++k) {
        const auto gain = static_cast<float>(1 / (count_ * deviations[k] * (1 + damping)));
        factor[k, k] = 1;
        for (std::int64_t j = k + 1; j < size; ++j) {
            const auto [low, high] = std::minmax(panel.columns[j], panel.columns[k]);
            factor[j, k] = panel.shares[high - first, low - first] * gain / deviations[j];
        }
    }
    if (!fuselens::factorise(factor))
        return false;
    for (std::int64_t k = 0; k < size; ++k) {
        const float pivot = factor[k, k] * deviations[k];
        importance[panel.columns[k]] = pivot * pivot;
        for (std::int64_t j = k + 1; j < size; ++j)
            factor[j, k] *= deviations[j] / pivot;
    }
    panel.shares = std::move(factor);
    return true;
}

} // namespace fuselens
