// With file.cpp, this holds all of the core that is particular to Linux.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace fuselens {

/// For a program's `main`. Handing memory back to the system and faulting it in again takes longer than most work on
/// a tensor.
void keepFreedMemory();

/// The folder of the core library, where an installed program keeps all that it brings along.
std::filesystem::path libraryFolder();

/// A program whose standard input is a socket to us, and whose output goes nowhere. It is killed with this object.
class ChildProcess {
public:
    explicit ChildProcess(std::string program);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    int socket() const { return socket_; }

private:
    int process_ = -1;
    int socket_ = -1;
};

/// Sends or receives all of `bytes`. False if the other end has gone. `whileWaiting`, if there is one, is called
/// several times a second.
bool transfer(int socket, std::span<char> bytes, bool sending, const std::function<void()>& whileWaiting);

} // namespace fuselens
