#pragma once

#include "core/base/file.h"

namespace fuselens {

/// A file in a zip archive, such as an array in NumPy's `.npz`.
struct ZipEntry {
    std::string name;
    std::uint64_t method = 0;
    std::uint64_t checksum = 0;
    std::uint64_t size = 0;
    std::uint64_t packedSize = 0;
    std::uint64_t offset = 0;

    /// Both throw Error with the cause alone.
    static std::vector<ZipEntry> listOf(const Storage& archive);
    std::string read(const Storage& archive) const;
};

} // namespace fuselens
