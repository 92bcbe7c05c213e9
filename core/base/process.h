// Settings of the running process, such as its memory and signals, and child processes.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace fuselens {

/// Makes malloc keep freed memory, since faulting it in again takes longer than most work on a tensor. Call from
/// `main`.
void keepFreedMemory();

/// In bytes.
std::uint64_t physicalMemory();

/// "AMD EPYC, 2 cores, 25.2 GB of memory".
std::string machineText();

/// Gives std::bad_alloc a message for users. If nothing can catch it, the program prints that message and exits with
/// code 1. Call from `main`.
void explainLackOfMemory();

/// Calls `handler` on Ctrl+C, `kill` or a closed terminal, so that the program can remove its temporary files.
void handleEndingSignals(void (*handler)(int));

/// Makes a write past the file size limit fail with an error, instead of killing the program. Call from `main`.
void surviveFileSizeLimit();

/// Whether standard error is a terminal.
bool stderrIsTerminal();

/// The folder of the core library, where an installed program keeps all that it brings along.
std::filesystem::path libraryFolder();

/// Ends a ChildProcess when its parent dies, since a killed parent cannot end it. Call from the child's `main`.
void exitWithParent();

/// A running program whose standard input is a socket to us, and whose output is discarded. The destructor kills it.
class ChildProcess {
public:
    /// `command` is the program, which is looked for on the PATH if it has no slash, and then its arguments.
    explicit ChildProcess(std::vector<std::string> command);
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
