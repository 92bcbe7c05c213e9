#include "core/verify/random.h"

#include "core/base/error.h"

#include <algorithm>
#include <numbers>

namespace fuselens {

TensorPtr Random::tensor(ElementType type, const Integers& dims, double spread, std::int64_t limit) {
    constexpr std::int64_t largest = 1 << 25;
    if (!isNumeric(type))
        throw Error("an input of type {} cannot be generated", nameOf(type));
    const auto count = elementCount(dims);
    if (!count || *count > largest)
        throw Error("an input would have more than {} elements", largest);
    std::vector<double> numbers(*count);
    if (isFloating(type)) {
        // A sum of four even draws is close enough to normal, and ten times as quick.
        std::ranges::generate(numbers, [&] {
            const std::uint64_t bits = engine_();
            const auto sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
            return (static_cast<double>(sum) - 2 * 0xFFFF + 0.37) * (spread * std::numbers::sqrt3 / 0xFFFF);
        });
    } else if (type == ElementType::Int8 || type == ElementType::UInt8) {
        std::ranges::generate(numbers, [&, code = engine_() % 256] mutable {
            return static_cast<int>((code += 73) % 256) - (type == ElementType::Int8 ? 128 : 0);
        });
    } else {
        std::uniform_int_distribution<std::int64_t> uniform(0, std::max(limit - 1, 0Z));
        std::ranges::generate(numbers, [&] { return uniform(engine_); });
    }
    return Tensor::of(type, dims, numbers);
}

} // namespace fuselens
