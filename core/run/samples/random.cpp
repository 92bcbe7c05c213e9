#include "core/run/samples/random.h"

#include "core/base/error.h"

#include <algorithm>
#include <cmath>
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
        std::ranges::generate(numbers, [&] { return below(type == ElementType::Bool ? 2 : limit); });
    }
    return Tensor::of(type, dims, numbers);
}

TensorPtr Random::shaken(const Tensor& tensor, double amount) {
    std::vector<double> numbers = tensor.numbers();
    std::uniform_real_distribution<double> factor(1 - amount, 1 + amount);
    for (double& number : numbers)
        if (number != std::trunc(number))
            number *= factor(engine_);
    return Tensor::of(tensor.type, tensor.dims, numbers);
}

} // namespace fuselens
