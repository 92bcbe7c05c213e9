#include "core/base/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace fuselens {

namespace {

constexpr std::size_t bufferSize = 1 << 14;

} // namespace

std::size_t Channel::transfer(char* bytes, std::size_t size, bool sending) {
    while (true) {
        pollfd wanted{socket_, static_cast<short>(sending ? POLLOUT : POLLIN), 0};
        if (::poll(&wanted, 1, whileWaiting_ ? 50 : -1) == 0) {
            whileWaiting_();
            continue;
        }
        const auto count = sending ? ::send(socket_, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT)
                                   : ::recv(socket_, bytes, size, MSG_DONTWAIT);
        if (count > 0)
            return count;
        if (count == 0 || (errno != EAGAIN && errno != EINTR))
            throw Crash("{} crashed", peer_);
    }
}

void Channel::send(std::string_view bytes) {
    while (!bytes.empty())
        bytes.remove_prefix(transfer(const_cast<char*>(&bytes.front()), bytes.size(), true));
}

void Channel::receive(char* bytes, std::size_t size) {
    flush();
    for (std::size_t done = 0; done < size;)
        if (const std::size_t count = incoming_.copy(bytes + done, size - done, taken_); count > 0) {
            taken_ += count;
            done += count;
        } else if (size - done >= bufferSize) {
            done += transfer(bytes + done, size - done, false);
        } else {
            std::array<char, bufferSize> buffer;
            incoming_.assign(buffer.data(), transfer(buffer.data(), bufferSize, false));
            taken_ = 0;
        }
}

void Channel::flush() {
    send(outgoing_);
    outgoing_.clear();
}

void Channel::write(std::int64_t number) {
    outgoing_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void Channel::write(std::string_view bytes) {
    write(std::ssize(bytes));
    if (outgoing_.size() + bytes.size() <= bufferSize) {
        outgoing_ += bytes;
        return;
    }
    flush();
    send(bytes);
}

std::int64_t Channel::readNumber() {
    std::int64_t number = 0;
    receive(reinterpret_cast<char*>(&number), sizeof number);
    return number;
}

std::string Channel::readBytes() {
    std::string bytes(readNumber(), '\0');
    receive(bytes.data(), bytes.size());
    return bytes;
}

} // namespace fuselens
