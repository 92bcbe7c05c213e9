#include "core/files/zip.h"

#include <libdeflate.h>

#include <algorithm>
#include <cstring>

namespace fuselens {
namespace {

constexpr std::uint64_t stored = 0;
constexpr std::uint64_t deflated = 8;
/// No deflated stream grows by more.
constexpr std::uint64_t largestRatio = 1032;

void requireArchive(bool isWellFormed) {
    if (!isWellFormed)
        throw Error("the archive is damaged or cut off");
}

std::string_view part(std::string_view bytes, std::uint64_t at, std::uint64_t length) {
    requireArchive(at <= bytes.size() && length <= bytes.size() - at);
    return bytes.substr(at, length);
}

std::string part(const Storage& archive, std::uint64_t at, std::uint64_t length) {
    requireArchive(at <= archive.size() && length <= archive.size() - at);
    return archive.read(at, length);
}

std::uint64_t number(std::string_view bytes, std::uint64_t at, std::uint64_t width) {
    std::uint64_t value = 0;
    std::memcpy(&value, part(bytes, at, width).begin(), width);
    return value;
}

/// The record at the end says where the directory is. In a large archive, a wider one before it does.
std::string directoryOf(const Storage& archive) {
    const std::uint64_t length = std::min<std::uint64_t>(archive.size(), 66'000);
    const std::string tail = archive.read(archive.size() - length, length);
    const std::size_t end = tail.rfind("PK\5\6");
    if (end == std::string::npos)
        throw Error("it is not a zip archive, or it is cut off");
    if (end < 20 || part(tail, end - 20, 4) != "PK\6\7")
        return part(archive, number(tail, end + 16, 4), number(tail, end + 12, 4));
    const std::string wide = part(archive, number(tail, end - 12, 8), 56);
    return part(archive, number(wide, 48, 8), number(wide, 40, 8));
}

/// Numbers that do not fit their field follow in the extra field of kind 1.
void widen(ZipEntry& entry, std::string_view extras) {
    for (std::uint64_t at = 0; at + 4 <= extras.size(); at += 4 + number(extras, at + 2, 2)) {
        if (number(extras, at, 2) != 1)
            continue;
        for (std::uint64_t next = at + 4; std::uint64_t* field : {&entry.size, &entry.packedSize, &entry.offset})
            if (*field == UINT32_MAX) {
                *field = number(extras, next, 8);
                next += 8;
            }
    }
}

std::string inflate(const std::string& packed, std::uint64_t size) {
    requireArchive(size / largestRatio <= packed.size());
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!state)
        throw std::bad_alloc();
    std::string bytes(size, '\0');
    requireArchive(libdeflate_deflate_decompress(state.get(), packed.data(), packed.size(), bytes.data(), size,
                                                 nullptr) == LIBDEFLATE_SUCCESS);
    return bytes;
}

} // namespace

std::vector<ZipEntry> ZipEntry::listOf(const Storage& archive) {
    const std::string directory = directoryOf(archive);
    std::vector<ZipEntry> entries;
    for (std::uint64_t at = 0; at < directory.size();) {
        const std::string_view record = part(directory, at, 46);
        requireArchive(record.starts_with("PK\1\2"));
        const std::string_view name = part(directory, at + record.size(), number(record, 28, 2));
        const std::string_view extras = part(directory, at + record.size() + name.size(), number(record, 30, 2));
        entries.push_back({.name = std::string(name),
                           .method = number(record, 10, 2),
                           .checksum = number(record, 16, 4),
                           .size = number(record, 24, 4),
                           .packedSize = number(record, 20, 4),
                           .offset = number(record, 42, 4)});
        widen(entries.back(), extras);
        at += record.size() + name.size() + extras.size() + number(record, 32, 2);
    }
    return entries;
}

std::string ZipEntry::read(const Storage& archive) const {
    if (method != stored && method != deflated)
        throw Error("it is compressed in a way that NumPy does not use");
    const std::string header = part(archive, offset, 30);
    requireArchive(header.starts_with("PK\3\4"));
    std::string bytes =
        part(archive, offset + header.size() + number(header, 26, 2) + number(header, 28, 2), packedSize);
    if (method == deflated)
        bytes = inflate(bytes, size);
    requireArchive(libdeflate_crc32(0, bytes.data(), bytes.size()) == checksum);
    return bytes;
}

} // namespace fuselens
