#include "core/match/cpu_kernels.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace fuselens {
namespace {

/// A set of element types, as bits. With none, an input may have any.
using Types = std::uint32_t;

constexpr Types any = 0;
/// Those that ElementType has no name for.
constexpr Types others = 1;

constexpr Types bitOf(ElementType type) {
    return type <= ElementType::UInt64 || type == ElementType::BFloat16 ? 1U << static_cast<unsigned>(type) : others;
}

constexpr Types f32 = bitOf(ElementType::Float32);
constexpr Types f64 = bitOf(ElementType::Float64);
constexpr Types f16 = bitOf(ElementType::Float16);
constexpr Types bf16 = bitOf(ElementType::BFloat16);
constexpr Types i8 = bitOf(ElementType::Int8);
constexpr Types i16 = bitOf(ElementType::Int16);
constexpr Types i32 = bitOf(ElementType::Int32);
constexpr Types i64 = bitOf(ElementType::Int64);
constexpr Types u8 = bitOf(ElementType::UInt8);
constexpr Types u16 = bitOf(ElementType::UInt16);
constexpr Types u32 = bitOf(ElementType::UInt32);
constexpr Types u64 = bitOf(ElementType::UInt64);
constexpr Types boolean = bitOf(ElementType::Bool);
constexpr Types text = bitOf(ElementType::String);

struct Kernel {
    std::string_view domain;
    std::string_view op;
    int firstOpset = 0;
    int lastOpset = 0;
    std::array<Types, 16> inputs{};
};

/// By domain and operator.
constexpr auto kernels = std::to_array<Kernel>({
#include "core/match/cpu_kernels.inc"
});

constexpr int newestOpset = std::ranges::max(kernels, {}, &Kernel::lastOpset).lastOpset;

/// The runtime wraps a float32 kernel in Casts for float16.
bool accepts(Types types, const Facts* input) {
    return types == any || !input || input->type <= ElementType::Unknown ||
           (types & (bitOf(input->type) | (input->type == ElementType::Float16 ? f32 : 0))) != 0;
}

} // namespace

bool isRuntimeDomain(std::string_view domain) {
    return std::ranges::binary_search(kernels, domain, {}, &Kernel::domain);
}

bool runsOnCpu(std::string_view domain, std::string_view op, int opset, const std::vector<const Facts*>& inputs) {
    const auto nameOf = [](const Kernel& kernel) { return std::pair(kernel.domain, kernel.op); };
    const auto fits = [&](const Kernel& kernel) {
        // A runtime that opens a newer model has at least what this one has.
        return kernel.firstOpset <= opset && std::min(opset, newestOpset) <= kernel.lastOpset &&
               std::ranges::all_of(std::views::zip_transform(accepts, kernel.inputs, inputs), std::identity());
    };
    return std::ranges::any_of(std::ranges::equal_range(kernels, std::pair(domain, op), {}, nameOf), fits);
}

} // namespace fuselens
