// A Grid says which numbers a form can hold. Each weight becomes a small integer, its code, and stands for
// (code - zero point) · scale. The weights of a row share a scale and a zero point, or those of a block of the row do.
#pragma once

#include <cstdint>

namespace fuselens {

struct Grid {
    /// How a form rounds the layer's input.
    enum class Input {
        Exact,
        /// To 8 bits, over the range that the whole tensor has in this run.
        Dynamic,
        /// To 8 bits, with a scale for each block of each row.
        InBlocks,
        /// To 8 bits, over a range that is found on samples. The second is symmetric around 0.
        Calibrated,
        CalibratedSymmetric,
    };

    /// Without VNNI, products with uint8 are summed in pairs in 16 bits, which codes beyond this would saturate. The
    /// error would then depend on the user's CPU.
    static constexpr int safeReach = 64;

    /// With 16, the weights become float16 and have no codes.
    int bits = 8;
    /// 0 stands for the whole row.
    std::int64_t block = 0;
    /// Without zero points, the middle code stands for 0.
    bool hasZeroPoints = false;
    /// If set, no code lies further from the middle.
    int reach = 0;
    Input input = Input::Exact;
    /// Whether the layer's result is rounded to 8 bits too, over a calibrated range.
    bool roundsResult = false;

    int middle() const { return 1 << (bits - 1); }
    int lowestCode() const { return reach > 0 ? middle() - reach : 0; }
    int highestCode() const { return reach > 0 ? middle() + reach : 2 * middle() - 1; }
    std::int64_t blockIn(std::int64_t width) const { return block > 0 ? block : width; }
    std::int64_t blocksIn(std::int64_t width) const { return (width + blockIn(width) - 1) / blockIn(width); }
    bool isCalibrated() const { return input == Input::Calibrated || input == Input::CalibratedSymmetric; }
};

} // namespace fuselens
