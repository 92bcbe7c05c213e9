#include "core/shrink/rounding/rounding.h"

#include "core/base/parallel.h"
#include "core/run/inputs/reader.h"
#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace fuselens {
namespace {

/// Rows do not depend on each other, so this many are rounded side by side in the lanes of vector registers.
constexpr std::int64_t rowsInTile = 128;
using Lanes = std::array<float, rowsInTile>;

/// The magnitude must be below 2²². Unlike std::round, this vectorises on any x86-64.
float nearestWhole(float number) {
    constexpr float shift = 0x1.8p23F;
    return (number + shift) - shift;
}

float within(float number, float lowest, float highest) {
    const float atLeast = number > lowest ? number : lowest;
    return atLeast < highest ? atLeast : highest;
}

float withDigitsOfHalf(float number) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(number) + 0x1000) & ~0x1FFFU);
}

/// The scale of one block in each row, and its range of codes, counted from the zero point.
struct BlockScales {
    Lanes scales{};
    Lanes inverses{};
    Lanes lowest{};
    Lanes highest{};

    float stepsFor(float weight, std::int64_t row) const {
        return nearestWhole(within(weight * inverses[row], lowest[row], highest[row]));
    }
};

/// The shares of a block's range that are tried as the range of its codes, after the whole range has been.
std::vector<float> clippingsFor(const Grid& grid) {
    if (grid.bits == 4)
        return {1.03F, 1, 0.97F, 0.94F, 0.91F, 0.87F, 0.83F, 0.78F, 0.72F};
    return grid.block > 0 ? std::vector<float>() : std::vector{0.92F, 0.84F, 0.75F, 0.65F, 0.5F};
}

/// What the tiles of a layer fill in, each for its own rows.
struct RoundedRows {
    std::string codes;
    std::vector<float> scales;
    std::string zeroPoints;
    std::vector<float> biasShifts;
    std::vector<float> errors;
};

class TileRounder {
public:
    TileRounder(const LayerWeights& weights, std::int64_t first, const RoundingTask& task, RoundedRows& out)
        : task_(task), grid_(task.grid), first_(first), count_(std::min(rowsInTile, weights.layer.rows() - first)),
          width_(weights.layer.width), block_(grid_.blockIn(width_)), weights_(weights.rows(first, count_)),
          compensates_(task.input && !task.input->panels.empty()), out_(out) {}

    void round() {
        for (std::int64_t column = 0; column < width_; ++column)
            sources_.push_back(weights_.column(column));
        if (grid_.bits == 16) {
            for (std::int64_t column = 0; column < width_; ++column)
                for (const auto [weight, error] : std::views::zip(weights_.column(column), errors_))
                    error += squareOf(column) * (weight - nearestHalf(weight)) * (weight - nearestHalf(weight));
        } else if (compensates_) {
            for (const InputMoments::Panel& panel : task_.input->panels)
                roundWithCompensation(panel);
        } else {
            Lanes lost{};
            for (std::int64_t column = 0; column < width_; ++column)
                roundColumn(column, weights_.column(column), lost);
        }
        std::ranges::copy_n(errors_.begin(), count_, out_.errors.begin() + first_);
        std::ranges::copy_n(biasShifts_.begin(), count_, out_.biasShifts.begin() + first_);
    }

private:
    float gainOf(std::int64_t column) const { return task_.gains.empty() ? 1 : task_.gains[column]; }
    float squareOf(std::int64_t column) const { return task_.input ? task_.input->squares[column] : 1; }

    BlockScales scalesFor(const Lanes& lowest, const Lanes& highest, float clipping, float zeroShift) const {
        const auto codes = static_cast<float>(grid_.highestCode() - grid_.lowestCode());
        const auto below = static_cast<float>(grid_.middle() - grid_.lowestCode());
        BlockScales own;
        for (std::int64_t row = 0; row < count_; ++row) {
            float scale =
                clipping * (grid_.hasZeroPoints ? (highest[row] - lowest[row]) / codes
                                                : std::max(-lowest[row] / below, highest[row] / (codes - below)));
            scale = std::max(scale, task_.leastScales.empty() ? 0 : task_.leastScales[first_ + row]);
            scale = scale > 1e-36F ? scale : 0x1p-14F; // some runtimes refuse a scale of 0
            own.scales[row] = grid_.block > 0 ? withDigitsOfHalf(scale) : scale;
            own.inverses[row] = 1 / own.scales[row];
            const float centred = (codes - (highest[row] + lowest[row]) * own.inverses[row]) / 2;
            const float zero = grid_.hasZeroPoints ? nearestWhole(within(centred + zeroShift, 0, codes)) : below;
            own.lowest[row] = -zero;
            own.highest[row] = codes - zero;
        }
        return own;
    }

    Lanes errorsWith(const BlockScales& own, std::int64_t first, std::int64_t end) const {
        Lanes errors{};
        for (std::int64_t column = first; column < end; ++column) {
            const float gain = gainOf(column);
            const float inverse = 1 / gain;
            const float importance = compensates_ ? task_.input->importance[column] * gain * gain : 1;
            const float* weights = sources_[column].data();
            for (std::int64_t row = 0; row < count_; ++row) {
                const float weight = weights[row] * inverse;
                const float error = weight - own.stepsFor(weight, row) * own.scales[row];
                errors[row] += importance * error * error;
            }
        }
        return errors;
    }

    /// The scales of a block, which are chosen when its first column is rounded.
    const BlockScales& scalesOfBlock(std::int64_t index) {
        if (blocks_[index])
            return *blocks_[index];
        const std::int64_t first = index * block_;
        const std::int64_t end = std::min(first + block_, width_);
        Lanes lowest{};
        Lanes highest{};
        for (std::int64_t column = first; column < end; ++column)
            for (const float inverse = 1 / gainOf(column);
                 auto [weight, low, high] : std::views::zip(sources_[column], lowest, highest)) {
                low = std::min(low, weight * inverse);
                high = std::max(high, weight * inverse);
            }
        BlockScales& best = blocks_[index].emplace(scalesFor(lowest, highest, 1, 0));
        Lanes least = errorsWith(best, first, end);
        for (const float clipping : clippingsFor(grid_))
            for (const float zeroShift : grid_.hasZeroPoints ? std::vector{-0.5F, 0.5F} : std::vector{0.F}) {
                const BlockScales own = scalesFor(lowest, highest, clipping, zeroShift);
                const Lanes errors = errorsWith(own, first, end);
                for (std::int64_t row = 0; row < count_; ++row)
                    if (errors[row] < least[row]) {
                        least[row] = errors[row];
                        for (const auto part : {&BlockScales::scales, &BlockScales::inverses, &BlockScales::lowest,
                                                &BlockScales::highest})
                            (best.*part)[row] = (own.*part)[row];
                    }
            }
        for (std::int64_t row = 0; row < count_; ++row) {
            const std::int64_t place = (first_ + row) * grid_.blocksIn(width_) + index;
            out_.scales[place] = best.scales[row];
            out_.zeroPoints[place] = static_cast<char>(grid_.lowestCode() - static_cast<int>(best.lowest[row]));
        }
        return best;
    }

    /// Rounds `targets` in place of the column's weights. `lost` receives how far each weight is above its rounding.
    void roundColumn(std::int64_t column, std::span<const float> targets, std::span<float> lost) {
        const BlockScales& own = scalesOfBlock(column / block_);
        const float gain = gainOf(column);
        const float inverse = 1 / gain;
        const float importance = compensates_ ? task_.input->importance[column] : squareOf(column);
        const float mean = compensates_ ? task_.input->means[column] : 0;
        const float* weights = weights_.column(column).data();
        std::array<std::int32_t, rowsInTile> codes{};
        for (std::int64_t row = 0; row < count_; ++row) {
            const float steps = own.stepsFor(targets[row] * inverse, row);
            const float rounded = steps * own.scales[row] * gain;
            codes[row] = static_cast<std::int32_t>(steps - own.lowest[row]);
            errors_[row] += importance * (targets[row] - rounded) * (targets[row] - rounded);
            lost[row] = weights[row] - rounded;
            biasShifts_[row] += mean * lost[row];
        }
        const int lowestCode = grid_.lowestCode();
        for (char* next = &out_.codes[first_ * width_ + column]; const int code : std::span(codes).first(count_))
            *std::exchange(next, next + width_) = static_cast<char>(code + lowestCode);
    }

    /// Within a group of columns each error is passed on at once. The other columns get all of them in one product.
    void roundWithCompensation(const InputMoments::Panel& panel) {
        constexpr std::int64_t group = InputMoments::columnsInGroup;
        Matrix targets(count_, std::ssize(panel.columns));
        for (const auto [index, column] : std::views::enumerate(panel.columns)) {
            std::ranges::copy(weights_.column(column), targets.column(index).begin());
            sources_[column] = targets.column(index);
        }
        Matrix lost(count_, group);
        for (std::int64_t first = targets.columns; first > 0;) {
            const std::int64_t end = first;
            first -= std::min(group, width_ - panel.columns[end - 1] / group * group);
            for (std::int64_t j = end - 1; j >= first; --j) {
                roundColumn(panel.columns[j], targets.column(j), lost.column(j - first));
                for (std::int64_t k = first; k < j; ++k)
                    for (const float share = panel.shares[j, k];
                         auto [target, error] : std::views::zip(targets.column(k), lost.column(j - first)))
                        target += share * error;
            }
            addProductBefore(targets, lost, panel.shares, first, end);
        }
    }

    const RoundingTask& task_;
    const Grid grid_;
    const std::int64_t first_;
    const std::int64_t count_;
    const std::int64_t width_;
    const std::int64_t block_;
    const Matrix weights_;
    const bool compensates_;
    RoundedRows& out_;
    /// For each column, what is to be rounded: its weights, with what they have taken on from other columns so far.
    std::vector<std::span<const float>> sources_;
    std::vector<std::optional<BlockScales>> blocks_ = std::vector<std::optional<BlockScales>>(grid_.blocksIn(width_));
    Lanes errors_{};
    Lanes biasShifts_{};
};

} // namespace

RoundedLayer RoundedLayer::blank(const Model& model, const Layer& layer, const Grid& grid) {
    const auto filled = [&](ElementType type, std::int64_t width, char byte) {
        const std::int64_t size = layer.rows() * width * bitsOf(type) / 8;
        return Tensor::computed(type, {layer.rows(), width}, {}, [=] { return std::string(size, byte); });
    };
    const std::int64_t blocks = grid.blocksIn(layer.width);
    RoundedLayer rounded{.grid = grid,
                         .codes = filled(ElementType::UInt8, layer.width, 1),
                         .scales = filled(ElementType::Float32, blocks, 0x3F),
                         .zeroPoints = filled(ElementType::UInt8, blocks, 1)};
    for (const NodeId id : layer.nodes())
        for (const ValueId value : calibratedValuesOf(model, model[id]))
            rounded.ranges[value] = {-1, 2};
    return rounded;
}

std::vector<float> RoundedLayer::blendedWith(const Layer& layer, float share) const {
    constexpr std::int64_t rowsAtOnce = 16; // in case they lie side by side in the stored weights
    std::vector<float> weights = floatsOf(*layer.stored);
    const std::string allCodes = codes->bytes();
    const std::string zeros = zeroPoints->bytes();
    const std::vector<float> allScales = floatsOf(*scales);
    const Gains allGains = gains.empty() ? Gains(layer.width, 1) : gains;
    const std::int64_t block = grid.blockIn(layer.width);
    const std::int64_t blocks = grid.blocksIn(layer.width);
    const auto blend = [&](std::int64_t row, std::int64_t index) {
        float* weight = &weights[LayerWeights::startOfRow(layer, row)];
        const int zero = static_cast<std::uint8_t>(zeros[row * blocks + index]);
        for (std::int64_t column = index * block; column < std::min((index + 1) * block, layer.width); ++column) {
            const int steps = static_cast<std::uint8_t>(allCodes[row * layer.width + column]) - zero;
            const float rounded = static_cast<float>(steps) * allScales[row * blocks + index] * allGains[column];
            weight[column * layer.inner] += share * (rounded - weight[column * layer.inner]);
        }
    };
    forEachInParallel((layer.rows() + rowsAtOnce - 1) / rowsAtOnce,
                      [&](std::size_t part) {
                          const auto first = static_cast<std::int64_t>(part) * rowsAtOnce;
                          for (std::int64_t index = 0; index < blocks; ++index)
                              for (std::int64_t row = first; row < std::min(first + rowsAtOnce, layer.rows()); ++row)
                                  blend(row, index);
                      },
                      {});
    return weights;
}

RoundedLayer roundLayer(const LayerWeights& weights, const RoundingTask& task, Spool& spool, const Progress& progress) {
    const std::int64_t rows = weights.layer.rows();
    const std::int64_t width = weights.layer.width;
    RoundedLayer rounded{.grid = task.grid, .gains = task.gains};
    for (const auto [column, square] : std::views::enumerate(weights.columnSquares))
        rounded.signal += static_cast<double>(square) * (task.input ? task.input->squares[column] : 1);
    if (!std::isfinite(rounded.signal)) {
        rounded.weightError = HUGE_VAL;
        return rounded;
    }
    const bool hasCodes = task.grid.bits < 16;
    const std::int64_t blocks = task.grid.blocksIn(width);
    RoundedRows out{std::string(hasCodes ? rows * width : 0, '\0'), std::vector<float>(rows * blocks),
                    std::string(rows * blocks, '\0'), std::vector<float>(rows), std::vector<float>(rows)};
    forEachInParallel((rows + rowsInTile - 1) / rowsInTile,
                      [&](std::size_t tile) {
                          TileRounder(weights, static_cast<std::int64_t>(tile) * rowsInTile, task, out).round();
                      },
                      progress);
    rounded.weightError = std::reduce(out.errors.begin(), out.errors.end(), 0.0);
    if (!hasCodes)
        return rounded;
    rounded.codes = spooled({ElementType::UInt8, {rows, width}, std::move(out.codes)}, spool);
    rounded.scales = spooled({ElementType::Float32, {rows, blocks}, bytesOf(out.scales, ElementType::Float32)}, spool);
    rounded.zeroPoints = spooled({ElementType::UInt8, {rows, blocks}, std::move(out.zeroPoints)}, spool);
    if (task.input && !task.input->panels.empty())
        rounded.biasShifts = std::move(out.biasShifts);
    return rounded;
}

} // namespace fuselens
