#include "core/base/process.h"

#include "core/base/error.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <new>
#include <thread>
#include <tuple>

namespace fuselens {

constexpr std::array endingSignals{SIGINT, SIGTERM, SIGHUP};

void keepFreedMemory() {
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
    ::mallopt(M_TOP_PAD, 4 << 20);
}

std::uint64_t physicalMemory() {
    return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize();
}

std::string machineText() {
    std::string processor;
    std::ifstream lines("/proc/cpuinfo");
    for (std::string line; processor.empty() && std::getline(lines, line);)
        if (line.starts_with("model name"))
            processor = line.substr(line.find(':') + 2) + ", ";
    return formatted("{}{}, {} of memory", processor, counted(std::thread::hardware_concurrency(), "core"),
                     byteSize(physicalMemory()));
}

void explainLackOfMemory() {
    struct LackOfMemory : std::bad_alloc {
        const char* what() const noexcept override { return "there is not enough memory"; }
    };
    // Unwinding can fail in turn, as when a destructor allocates.
    static std::atomic<bool> hasRunOut = false;
    std::set_new_handler([] {
        hasRunOut = true;
        throw LackOfMemory();
    });
    static const std::terminate_handler usual = std::set_terminate([] {
        if (!hasRunOut)
            usual();
        std::ignore = std::fputs("fuselens: there is not enough memory\n", stderr);
        std::_Exit(1);
    });
}

bool stderrIsTerminal() {
    return ::isatty(STDERR_FILENO) != 0;
}

std::filesystem::path libraryFolder() {
    Dl_info library{};
    ::dladdr(reinterpret_cast<void*>(&libraryFolder), &library);
    return std::filesystem::absolute(library.dli_fname).parent_path();
}

void handleEndingSignals(void (*handler)(int)) {
    for (const int number : endingSignals)
        if (std::signal(number, handler) == SIG_IGN && number == SIGHUP)
            std::signal(number, SIG_IGN); // as nohup asks
}

void surviveFileSizeLimit() {
    std::signal(SIGXFSZ, SIG_IGN);
}

void exitWithParent() {
    std::thread([] {
        for (pollfd socket{STDIN_FILENO, POLLRDHUP, 0}; socket.revents == 0;)
            ::poll(&socket, 1, -1);
        ::_exit(0);
    }).detach();
}

ChildProcess::ChildProcess(std::vector<std::string> command) {
    const std::string program = printable(command.front(), 1000);
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error("{} could not be started: {}", program, std::generic_category().message(errno));
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
        ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
    std::vector<char*> arguments;
    for (std::string& word : command)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);
    // Ctrl+C goes to the whole group, and a child that it ended would be taken for one that crashed.
    sigset_t ours;
    ::sigemptyset(&ours);
    for (const int number : endingSignals)
        ::sigaddset(&ours, number);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &ours);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int failure = ::posix_spawnp(&process_, arguments.front(), &actions, &attributes, arguments.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (failure != 0) {
        ::close(ends[0]);
        throw Error("{} could not be started: {}", program, std::generic_category().message(failure));
    }
    socket_ = ends[0];
}

ChildProcess::~ChildProcess() {
    ::close(socket_);
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
}

std::chrono::seconds ChildProcess::processorTime() const {
    timespec time{};
    if (clockid_t clock{}; ::clock_getcpuclockid(process_, &clock) == 0)
        ::clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec);
}

std::uint64_t ChildProcess::residentBytes() const {
    std::uint64_t pages = 0;
    std::ifstream(formatted("/proc/{}/statm", process_)).ignore(100, ' ') >> pages;
    return pages * ::getpagesize();
}

} // namespace fuselens
