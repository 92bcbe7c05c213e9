#include "core/verify/random.h"

#include "core/base/error.h"

#include <algorithm>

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
        std::normal_distribution<float> normal;
        std::ranges::generate(numbers, [&] { return normal(engine_) * spread; });
    } else if (type == ElementType::Int8 || type == ElementType::UInt8) {
        std::ranges::generate(numbers, [&, code = engine_()] mutable {
            return static_cast<int>((code += 73) % 256) - (type == ElementType::Int8 ? 128 : 0);
        });
    } else {
        std::uniform_int_distribution<std::int64_t> uniform(0, std::max(limit - 1, 0Z));
        std::ranges::generate(numbers, [&] { return uniform(engine_); });
    }
    return Tensor::of(type, dims, numbers);
}

} // namespace fuselens
