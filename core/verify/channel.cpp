#include "core/verify/channel.h"

#include "core/base/error.h"
#include "core/base/process.h"

namespace fuselens {

void Channel::transfer(char* bytes, std::size_t size, bool sending) {
    if (!fuselens::transfer(socket_, {bytes, size}, sending, whileWaiting_))
        throw Error("ONNX Runtime crashed");
}

void Channel::write(std::int64_t number) {
    transfer(reinterpret_cast<char*>(&number), sizeof number, true);
}

void Channel::write(std::string_view bytes) {
    write(std::ssize(bytes));
    transfer(const_cast<char*>(bytes.data()), bytes.size(), true); // NOLINT(bugprone-suspicious-stringview-data-usage)
}

void Channel::write(const Tensor& tensor) {
    write(static_cast<std::int64_t>(tensor.type));
    write(std::ssize(tensor.dims));
    for (const std::int64_t dim : tensor.dims)
        write(dim);
    if (const auto* bytes = std::get_if<std::string>(&tensor.data))
        write(*bytes);
    else
        write(std::get<FileSpan>(tensor.data).read());
}

std::int64_t Channel::readNumber() {
    std::int64_t number = 0;
    transfer(reinterpret_cast<char*>(&number), sizeof number, false);
    return number;
}

std::string Channel::readBytes() {
    std::string bytes(readNumber(), '\0');
    transfer(bytes.data(), bytes.size(), false);
    return bytes;
}

Tensor Channel::readTensor() {
    Tensor tensor{static_cast<ElementType>(readNumber())};
    tensor.dims.resize(readNumber());
    for (std::int64_t& dim : tensor.dims)
        dim = readNumber();
    tensor.data = readBytes();
    return tensor;
}

} // namespace fuselens
