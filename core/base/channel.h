// Sends numbers and strings over a socket to another process. Calls throw Crash once that process has gone.
#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <functional>
#include <string>

namespace fuselens {

/// The process at the other end has gone.
class Crash : public Error {
public:
    using Error::Error;
};

class Channel {
public:
    /// `peer` is what errors call the other end. `whileWaiting` is called several times a second during a wait, and may
    /// throw to end it.
    Channel(int socket, std::string peer, std::function<void()> whileWaiting = {})
        : socket_(socket), peer_(std::move(peer)), whileWaiting_(std::move(whileWaiting)) {}

    void write(std::int64_t number);
    void write(std::string_view bytes);
    /// Sends the buffered writes. Every read flushes first.
    void flush();
    std::int64_t readNumber();
    std::string readBytes();

private:
    /// Sends or receives at least one byte, and returns how many.
    std::size_t transfer(char* bytes, std::size_t size, bool sending);
    void send(std::string_view bytes);
    void receive(char* bytes, std::size_t size);

    int socket_;
    std::string peer_;
    std::function<void()> whileWaiting_;
    /// Both directions are buffered: a system call per number would cost more than running a small model.
    std::string outgoing_;
    std::string incoming_;
    std::size_t taken_ = 0;
};

} // namespace fuselens
