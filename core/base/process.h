#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

namespace fuselens {

/// For a program's `main`. Handing memory back to the system and faulting it in again takes longer than most work on
/// a tensor.
void keepFreedMemory();

/// In bytes.
std::uint64_t physicalMemory();

/// For a program's `main`. From then on, std::bad_alloc says what happened in a user's words, and where nothing can
/// catch it, the program ends with those words and exit code 1.
void explainLackOfMemory();

/// For a program that removes its temporary files before Ctrl+C, `kill` or a closed terminal ends it.
void handleEndingSignals(void (*handler)(int));

/// For a program's `main`. From then on, a write past the limit on a file's size fails like any other.
void surviveFileSizeLimit();

/// Whether standard error is a terminal.
bool isWatched();

/// The folder of the core library, where an installed program keeps all that it brings along.
std::filesystem::path libraryFolder();

/// For the `main` of a ChildProcess. A parent that is killed cannot end its child, whose work may never finish.
void exitWithParent();

/// A program whose standard input is a socket to us, and whose output goes nowhere. It is killed with this object.
class ChildProcess {
public:
    explicit ChildProcess(std::string program);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    int socket() const { return socket_; }
    std::chrono::seconds processorTime() const;
    std::uint64_t residentBytes() const;

private:
    int process_ = -1;
    int socket_ = -1;
};

} // namespace fuselens
