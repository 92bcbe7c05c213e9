#include "core/model/graph/element_type.h"

#include "core/base/text.h"

#include <array>

namespace fuselens {
namespace {

struct Row {
    const char* name;
    int bits;
};

constexpr auto rows = std::to_array<Row>({
    {"unknown", 0},        {"float32", 32},  {"uint8", 8},        {"int8", 8},           {"uint16", 16},
    {"int16", 16},         {"int32", 32},    {"int64", 64},       {"string", 0},         {"bool", 8},
    {"float16", 16},       {"float64", 64},  {"uint32", 32},      {"uint64", 64},        {"complex64", 64},
    {"complex128", 128},   {"bfloat16", 16}, {"float8e4m3fn", 8}, {"float8e4m3fnuz", 8}, {"float8e5m2", 8},
    {"float8e5m2fnuz", 8}, {"uint4", 4},     {"int4", 4},         {"float4e2m1", 4},     {"float8e8m0", 8},
    {"uint2", 2},          {"int2", 2},      {"float6e2m3", 6},   {"float6e3m2", 6},
});

const Row* rowOf(ElementType type) {
    const auto index = static_cast<std::size_t>(type);
    return index < rows.size() ? &rows.at(index) : nullptr;
}

} // namespace

std::string nameOf(ElementType type) {
    return rowOf(type) ? rowOf(type)->name : formatted("type {}", static_cast<int>(type));
}

int bitsOf(ElementType type) {
    return rowOf(type) ? rowOf(type)->bits : 0;
}

bool isFloating(ElementType type) {
    return roundingOf(type) > 0;
}

bool isNumeric(ElementType type) {
    using enum ElementType;
    return (type >= Float32 && type <= UInt64 && type != String) || type == BFloat16;
}

double roundingOf(ElementType type) {
    switch (type) {
    case ElementType::BFloat16:
        return 0x1p-8;
    case ElementType::Float16:
        return 0x1p-11;
    case ElementType::Float32:
        return 0x1p-24;
    case ElementType::Float64:
        return 0x1p-53;
    default:
        return 0;
    }
}

} // namespace fuselens
