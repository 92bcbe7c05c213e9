#include "core/files/npy.h"

#include "core/model/graph/elements.h"

#include <miniz/miniz.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <memory>
#include <ranges>
#include <utility>

namespace fuselens {
namespace {

/// The header is a Python dictionary. This returns the text after `key`, from the first `open` to the next `close`.
std::string_view entry(std::string_view header, std::string_view key, char open, char close) {
    const auto at = header.find(formatted("'{}'", key));
    const auto start = at == std::string_view::npos ? at : header.find(open, at + key.size() + 2);
    const auto end = start == std::string_view::npos ? start : header.find(close, start + 1);
    if (end == std::string_view::npos)
        throw Error("its header has no {}", key);
    return header.substr(start + 1, end - start - 1);
}

constexpr std::string_view magic = "\x93NUMPY";

using enum ElementType;
constexpr auto types = std::to_array<std::pair<std::string_view, ElementType>>({{"f2", Float16},
                                                                                {"f4", Float32},
                                                                                {"f8", Float64},
                                                                                {"i1", Int8},
                                                                                {"i2", Int16},
                                                                                {"i4", Int32},
                                                                                {"i8", Int64},
                                                                                {"u1", UInt8},
                                                                                {"u2", UInt16},
                                                                                {"u4", UInt32},
                                                                                {"u8", UInt64},
                                                                                {"b1", Bool}});

ElementType typeOf(std::string_view description) {
    const auto* found = description.empty() ? types.end()
                                            : std::ranges::find(types, description.substr(1),
                                                                [](const auto& type) { return type.first; });
    if (found == types.end())
        throw Error("it holds elements of type {}, and only plain numbers can be inputs", quote(description));
    return found->second;
}

Integers dimsOf(std::string_view tuple) {
    Integers dims;
    for (std::size_t at = 0; (at = tuple.find_first_not_of(" ,L", at)) != std::string_view::npos;) {
        const auto [end, error] = std::from_chars(&tuple[at], tuple.end(), dims.emplace_back());
        if (error != std::errc())
            throw Error("its shape is malformed");
        at = end - tuple.begin();
    }
    return dims;
}

/// Reorders the elements of an array in Fortran order, which is how NumPy saves a transposed array.
std::string rowMajor(const std::string& bytes, const Integers& dims, std::size_t width) {
    std::string result(bytes.size(), '\0');
    for (std::size_t from = 0; from < bytes.size() / width; ++from) {
        std::size_t to = 0;
        for (std::size_t rest = from; const std::int64_t dim : dims) {
            to = to * dim + rest % dim;
            rest /= dim;
        }
        std::memcpy(&result[to * width], &bytes[from * width], width);
    }
    return result;
}

class MemoryStorage final : public Storage {
public:
    explicit MemoryStorage(std::string bytes) : bytes_(std::move(bytes)) {}

    std::uint64_t size() const override { return bytes_.size(); }
    std::string read(std::uint64_t offset, std::uint64_t length) const override {
        return bytes_.substr(offset, length);
    }

private:
    std::string bytes_;
};

TensorPtr parseNpy(const Storage& file) {
    const std::string start = file.read(0, std::min<std::uint64_t>(file.size(), 12));
    if (start.size() < 12 || !start.starts_with(magic))
        throw Error("it is {}", start.starts_with("PK") ? "an .npz archive, which is given without an input's name"
                                                        : "not a .npy file");
    const std::size_t lengthSize = start[6] == 1 ? 2 : 4;
    std::uint32_t length = 0;
    std::memcpy(&length, &start[8], lengthSize);
    const std::uint64_t dataStart = 8 + lengthSize + length;
    if (dataStart > file.size())
        throw Error("it is cut off");
    const std::string header = file.read(8 + lengthSize, length);
    const std::string_view description = entry(header, "descr", '\'', '\'');
    const ElementType type = typeOf(description);
    const Integers dims = dimsOf(entry(header, "shape", '(', ')'));
    const std::size_t width = bitsOf(type) / 8;
    const auto count = elementCount(dims);
    if (!count || std::cmp_greater(*count, (file.size() - dataStart) / width))
        throw Error("it is cut off");
    std::string bytes = file.read(dataStart, *count * width);
    if (description.starts_with('>'))
        for (const auto element : bytes | std::views::chunk(width))
            std::ranges::reverse(element);
    if (entry(header, "fortran_order", ':', ',').contains("True"))
        bytes = rowMajor(bytes, dims, width);
    return std::make_shared<Tensor>(type, dims, std::move(bytes));
}

void writeHeader(OutputFile& file, const std::string& description, const Integers& dims) {
    std::string header = formatted("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", description,
                                   joined(dims, " ", [](std::int64_t dim) { return formatted("{},", dim); }));
    header.resize((header.size() + 11 + 63) / 64 * 64 - 11, ' ');
    const std::size_t length = header.size() + 1;
    file.write(std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(length & 0xFF) + static_cast<char>(length >> 8) +
               header + '\n');
}

void writeStrings(const Tensor& tensor, OutputFile& file) {
    auto strings = tensor.bytes() | std::views::split('\0') | std::ranges::to<std::vector<std::string>>();
    strings.resize(std::min<std::size_t>(tensor.count(), strings.size() + 1));
    const std::size_t width =
        std::ranges::fold_left(strings | std::views::transform(&std::string::size), 1UZ, std::ranges::max);
    writeHeader(file, formatted("|S{}", width), tensor.dims);
    for (std::string& text : strings)
        file.write(text.append(width - text.size(), '\0'));
}

void writeNumbers(const Tensor& tensor, OutputFile& file, const Progress& progress) {
    constexpr std::int64_t piece = 1 << 16;
    const std::int64_t width = bitsOf(tensor.type) / 8;
    const auto* native = std::ranges::find(types, tensor.type, [](const auto& entry) { return entry.second; });
    const bool isComplex = nameOf(tensor.type).starts_with("complex");
    if (bitsOf(tensor.type) == 0)
        throw Error("{} is not a type that we know", nameOf(tensor.type));
    writeHeader(file,
                isComplex ? formatted("<c{}", width) : formatted("<{}", native == types.end() ? "f4" : native->first),
                tensor.dims);
    for (std::int64_t first = 0; first < tensor.count(); first += piece) {
        progress("Writing", first, tensor.count());
        file.write(isComplex || native != types.end()
                       ? tensor.bytes(first * width, std::min(piece, tensor.count() - first) * width)
                       : Tensor::of(Float32, {}, numbersOf(tensor, first, piece))->bytes());
    }
}

void requireIntact(bool isIntact) {
    if (!isIntact)
        throw Error("the archive is damaged or cut off");
}

std::string unpacked(mz_zip_archive& archive, const mz_zip_archive_file_stat& entry, std::uint64_t archiveSize) {
    if (!entry.m_is_supported)
        throw Error("it is compressed in a way that NumPy does not use");
    // Deflate cannot compress by more than this, so a larger size is corrupt and must not be allocated.
    constexpr std::uint64_t largestRatio = 1032;
    requireIntact(entry.m_uncomp_size / largestRatio <= archiveSize);
    std::string bytes(entry.m_uncomp_size, '\0');
    requireIntact(mz_zip_reader_extract_to_mem(&archive, entry.m_file_index, bytes.data(), bytes.size(), 0));
    return bytes;
}

} // namespace

void checkNpyDestination(const std::filesystem::path& path) {
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
        withFileInErrors("write", path, [&] {
            if (const InputFile file(path);
                file.size() > 0 && file.read(0, std::min<std::uint64_t>(file.size(), magic.size())) != magic)
                throw Error(
                    "it is no .npy file and may be a model or its weights; choose another name, or remove it first");
        });
}

void writeNpy(const Tensor& tensor, const std::filesystem::path& path, const Progress& progress) {
    checkNpyDestination(path);
    withFileInErrors("write", path, [&] {
        OutputFile file(path);
        if (tensor.type == String)
            writeStrings(tensor, file);
        else
            writeNumbers(tensor, file, progress);
        file.commit();
    });
}

TensorPtr readNpy(const std::filesystem::path& path) {
    return withFileInErrors("read", path, [&] { return parseNpy(InputFile(path)); });
}

std::map<std::string, TensorPtr> readNpz(const std::filesystem::path& path,
                                         const std::function<bool(const std::string&)>& isNeeded) {
    return withFileInErrors("read", path, [&] {
        const InputFile file(path);
        mz_zip_archive archive{};
        requireIntact(mz_zip_reader_init_file(&archive, path.c_str(), 0));
        const std::unique_ptr<mz_zip_archive, decltype(&mz_zip_reader_end)> closer(&archive, mz_zip_reader_end);
        std::map<std::string, TensorPtr> arrays;
        for (mz_uint index = 0; index < mz_zip_reader_get_num_files(&archive); ++index) {
            mz_zip_archive_file_stat entry;
            requireIntact(mz_zip_reader_file_stat(&archive, index, &entry));
            std::string name = entry.m_filename;
            if (!name.ends_with(".npy"))
                continue;
            name.resize(name.size() - 4);
            try {
                arrays[name] = parseNpy(MemoryStorage(unpacked(archive, entry, file.size())));
            } catch (const Error& error) {
                if (!isNeeded || isNeeded(name))
                    throw Error("{}: {}", quote(name), error.what());
            }
        }
        return arrays;
    });
}

} // namespace fuselens
