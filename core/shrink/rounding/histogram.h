// Collects the numbers that a value takes, to choose the range over which it is rounded to 8 bits. A range that leaves
// out a few extreme numbers has finer steps for all the others.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace fuselens {

/// The lowest and the highest number. It includes 0.
using ValueRange = std::array<double, 2>;

/// The distance between two of the 8-bit codes that cover the range.
double stepOver(const ValueRange& range, bool isSymmetric);

class RangeHistogram {
public:
    struct Fit {
        ValueRange range{};
        /// The mean squared error of one number.
        double error = 0;
    };

    void add(std::span<const float> numbers);
    /// The range with the least error. That error is infinite if the value was always empty, or ever not finite.
    Fit bestFit(bool isSymmetric) const;

private:
    /// A float without its last bits is the index of its bin, so no range has to be known in advance.
    static constexpr int droppedBits = 19;

    double errorOver(const ValueRange& range, bool isSymmetric) const;

    std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(1 << (32 - droppedBits));
    std::uint64_t total_ = 0;
    std::array<float, 2> extremes_{};
};

} // namespace fuselens
