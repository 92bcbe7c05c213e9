#include "core/base/channel.h"

#include "core/base/error.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace fuselens {

void Channel::transfer(char* bytes, std::size_t size, bool sending) {
    for (std::size_t done = 0; done < size;) {
        const auto count = sending ? ::send(socket_, bytes + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT)
                                   : ::recv(socket_, bytes + done, size - done, MSG_DONTWAIT);
        if (count > 0) {
            done += count;
            continue;
        }
        if (count == 0 || (errno != EAGAIN && errno != EINTR))
            throw Error("{} crashed", peer_);
        pollfd wanted{socket_, static_cast<short>(sending ? POLLOUT : POLLIN), 0};
        if (::poll(&wanted, 1, whileWaiting_ ? 50 : -1) == 0)
            whileWaiting_();
    }
}

void Channel::write(std::int64_t number) {
    transfer(reinterpret_cast<char*>(&number), sizeof number, true);
}

void Channel::write(std::string_view bytes) {
    write(std::ssize(bytes));
    transfer(const_cast<char*>(bytes.data()), bytes.size(), true); // NOLINT(bugprone-suspicious-stringview-data-usage)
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

} // namespace fuselens
