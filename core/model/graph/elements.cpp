#include "core/model/graph/elements.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace fuselens {
namespace {

constexpr int bins = 40;
constexpr std::int64_t elementsPerRead = 1 << 16;

/// Decodes a floating-point format of at most 8 bits.
struct SmallFloat {
    enum class Specials { None, AllOnesIsNaN, NegativeZeroIsNaN, Ieee };

    int exponentBits;
    int mantissaBits;
    int bias;
    Specials specials;

    double operator()(unsigned code) const {
        const unsigned magnitude = code & ((1U << (exponentBits + mantissaBits)) - 1);
        const int exponent = static_cast<int>(magnitude >> mantissaBits);
        const unsigned mantissa = magnitude & ((1U << mantissaBits) - 1);
        const double sign = code == magnitude ? 1 : -1;
        if ((specials == Specials::AllOnesIsNaN && magnitude == 0x7F) ||
            (specials == Specials::NegativeZeroIsNaN && code == 0x80))
            return NAN;
        if (specials == Specials::Ieee && exponent == (1 << exponentBits) - 1)
            return mantissa == 0 ? sign * HUGE_VAL : NAN;
        return sign * std::ldexp(mantissa + (exponent == 0 ? 0 : 1U << mantissaBits),
                                 std::max(exponent, 1) - bias - mantissaBits);
    }
};

/// The decoder for a type of at most 8 bits that Tensor does not compute with, or null.
std::function<double(unsigned)> decoderOf(const std::string& type) {
    using enum SmallFloat::Specials;
    const auto natural = [](unsigned code) { return static_cast<double>(code); };
    const auto twosComplement = [](double limit) {
        return [=](unsigned code) { return code < limit / 2 ? code : code - limit; };
    };
    static const std::map<std::string, std::function<double(unsigned)>> decoders{
        {"float8e4m3fn", SmallFloat{4, 3, 7, AllOnesIsNaN}},
        {"float8e4m3fnuz", SmallFloat{4, 3, 8, NegativeZeroIsNaN}},
        {"float8e5m2", SmallFloat{5, 2, 15, Ieee}},
        {"float8e5m2fnuz", SmallFloat{5, 2, 16, NegativeZeroIsNaN}},
        {"float4e2m1", SmallFloat{2, 1, 1, None}},
        {"float6e2m3", SmallFloat{2, 3, 1, None}},
        {"float6e3m2", SmallFloat{3, 2, 3, None}},
        {"float8e8m0",
         [](unsigned code) -> double { return code == 0xFF ? NAN : std::ldexp(1.0, static_cast<int>(code) - 127); }},
        {"uint4", natural},
        {"uint2", natural},
        {"int4", twosComplement(16)},
        {"int2", twosComplement(4)},
    };
    return decoders.contains(type) ? decoders.at(type) : nullptr;
}

/// Counts the numbers into `total`, and returns the sum of the finite ones. The local copy stays in registers.
long double countInto(const std::vector<double>& numbers, Statistics& total) {
    Statistics local = std::move(total);
    double scaledSum = 0;
    for (const double number : numbers)
        if (std::isfinite(number)) {
            ++local.finite;
            local.zeros += number == 0 ? 1 : 0;
            local.lowest = std::min(local.lowest, number);
            local.highest = std::max(local.highest, number);
            scaledSum += number / elementsPerRead; // which cannot overflow
        } else {
            local.notANumber += std::isnan(number) ? 1 : 0;
            local.infinite += std::isinf(number) ? 1 : 0;
        }
    total = std::move(local);
    return static_cast<long double>(scaledSum) * elementsPerRead;
}

} // namespace

std::vector<unsigned> codesOf(const Tensor& tensor, std::int64_t first, std::int64_t count) {
    const int bits = bitsOf(tensor.type);
    const std::string bytes = tensor.bytes(first * bits / 8, (count * bits + 7) / 8) + '\0';
    const auto byteAt = [&](std::int64_t index) -> unsigned { return static_cast<unsigned char>(bytes[index]); };
    std::vector<unsigned> codes(count);
    for (std::int64_t i = 0, bit = 0; i < count; ++i, bit += bits) // a code of 6 bits may lie in two bytes
        codes[i] = (byteAt(bit / 8) | byteAt(bit / 8 + 1) << 8) >> (bit % 8) & ((1U << bits) - 1);
    return codes;
}

std::vector<double> numbersOf(const Tensor& tensor, std::int64_t first, std::int64_t count) {
    const int bits = bitsOf(tensor.type);
    count = std::min(count, tensor.count() - first);
    if (bits == 0 || count <= 0)
        return {};
    if (const auto decode = decoderOf(nameOf(tensor.type)))
        return {std::from_range, codesOf(tensor, first, count) | std::views::transform(decode)};
    Tensor part{tensor.type, {}, tensor.bytes(first * bits / 8, count * bits / 8)};
    if (nameOf(tensor.type).starts_with("complex"))
        part.type = bits == 64 ? ElementType::Float32 : ElementType::Float64;
    return part.numbers();
}

std::vector<std::string> firstElements(const Tensor& tensor, std::int64_t count) {
    std::vector<std::string> texts;
    count = std::min(count, tensor.count());
    if (tensor.type == ElementType::String) {
        for (const auto text : tensor.bytes() | std::views::split('\0') | std::views::take(count))
            texts.push_back(quote(std::string_view(text)));
    } else if (tensor.type == ElementType::Int64 || tensor.type == ElementType::UInt64) { // doubles would round these
        for (const std::int64_t number : Tensor{ElementType::Int64, {}, tensor.bytes(0, 8 * count)}.integers())
            texts.push_back(tensor.type == ElementType::Int64 ? std::to_string(number)
                                                              : std::to_string(static_cast<std::uint64_t>(number)));
    } else {
        const std::vector<double> numbers = numbersOf(tensor, 0, count);
        const int digits = bitsOf(tensor.type) > 16 && nameOf(tensor.type).contains("int") ? 10 : 7;
        for (const auto parts : numbers | std::views::chunk(std::ssize(numbers) > count ? 2 : 1))
            texts.push_back(formatted("{:.{}g}", parts.front(), digits) +
                            (parts.size() > 1 ? formatted("{:+.7g}i", parts.back()) : ""));
    }
    return texts;
}

Statistics Statistics::of(const Tensor& tensor, const Progress& progress) {
    const auto partAt = [&](std::int64_t first, int pass) {
        progress("Reading", pass * tensor.count() + first, 2 * tensor.count());
        return numbersOf(tensor, first, elementsPerRead);
    };
    Statistics result{.lowest = HUGE_VAL, .highest = -HUGE_VAL};
    long double sum = 0;
    for (std::int64_t first = 0; first < tensor.count(); first += elementsPerRead)
        sum += countInto(partAt(first, 0), result);
    if (result.finite == 0)
        return result;
    result.mean = static_cast<double>(sum / result.finite);
    // Halves, since the whole range may overflow.
    const double start = result.lowest / 2;
    const double range = result.highest / 2 - start;
    result.histogram.resize(range > 0 ? bins : 0);
    for (std::int64_t first = 0; range > 0 && first < tensor.count(); first += elementsPerRead)
        for (const double number : partAt(first, 1))
            if (std::isfinite(number))
                ++result.histogram[std::min(bins - 1, static_cast<int>((number / 2 - start) / range * bins))];
    return result;
}

} // namespace fuselens
