#include "core/io/npy.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

namespace fuselens {
namespace {

/// In the header, a Python dictionary: the text after `key`, from the first `open` to the next `close`.
std::string_view entry(std::string_view header, std::string_view key, char open, char close) {
    const auto at = header.find(std::format("'{}'", key));
    const auto start = at == std::string_view::npos ? at : header.find(open, at + key.size() + 2);
    const auto end = start == std::string_view::npos ? start : header.find(close, start + 1);
    if (end == std::string_view::npos)
        throw Error("its header has no {}", key);
    return header.substr(start + 1, end - start - 1);
}

ElementType typeOf(std::string_view description) {
    using enum ElementType;
    static const std::map<std::string_view, ElementType> types{
        {"f2", Float16}, {"f4", Float32}, {"f8", Float64}, {"i1", Int8},   {"i2", Int16},  {"i4", Int32},
        {"i8", Int64},   {"u1", UInt8},   {"u2", UInt16},  {"u4", UInt32}, {"u8", UInt64}, {"b1", Bool}};
    const auto found = description.empty() ? types.end() : types.find(description.substr(1));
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

/// NumPy saves a transposed array with the first axis changing fastest.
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

TensorPtr read(const InputFile& file) {
    const std::string start = file.read(0, std::min<std::uint64_t>(file.size(), 12));
    if (start.size() < 12 || !start.starts_with("\x93NUMPY"))
        throw Error("it is {}",
                    start.starts_with("PK") ? "an .npz archive; save one array with numpy.save" : "not a .npy file");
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

} // namespace

TensorPtr readNpy(const std::filesystem::path& path) {
    try {
        return read(InputFile(path));
    } catch (const Error& error) {
        throw Error("Cannot read {}: {}", printable(path.string(), 1000), error.what());
    }
}

} // namespace fuselens
