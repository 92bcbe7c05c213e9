#include "core/verify/runtime.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/verify/channel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <regex>

namespace fuselens {
namespace {

std::filesystem::path defaultRunner() {
    Dl_info library{};
    ::dladdr(reinterpret_cast<void*>(&defaultRunner), &library);
    return std::filesystem::path(library.dli_fname).parent_path() / "fuselens-runner";
}

/// ONNX Runtime's messages hold source paths and C++ signatures, and end with what went wrong.
std::string gistOf(std::string message) {
    std::ranges::replace(message, '\n', ' ');
    for (const std::string_view mark : {"Status Message: ", " was false. "})
        if (const auto found = message.rfind(mark); found != std::string::npos && found + mark.size() < message.size())
            message.erase(0, found + mark.size());
    static const std::regex place(R"(/\S+:\d+ [^(]*(\([^)]*\))?( const)? ?)");
    message = std::regex_replace(message.substr(0, 2000), place, "");
    return printable(message.substr(0, message.find_last_not_of(". ") + 1), 300);
}

} // namespace

void Runtime::start() {
    std::string program = options_.runner.empty() ? defaultRunner() : options_.runner;
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error("ONNX Runtime could not be started: {}", std::generic_category().message(errno));
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
        ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
    const std::array<char*, 2> arguments{program.data(), nullptr};
    const int failure = ::posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (failure != 0) {
        ::close(ends[0]);
        throw Error("{} could not be started: {}", program, std::generic_category().message(failure));
    }
    socket_ = ends[0];
}

void Runtime::stop() {
    if (socket_ < 0)
        return;
    ::close(std::exchange(socket_, -1));
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
}

std::vector<Tensor> Runtime::run(const std::string& model, const Feed& feed,
                                 const std::function<void()>& whileWaiting) {
    if (socket_ < 0)
        start();
    const auto deadline = std::chrono::steady_clock::now() + options_.patience;
    Channel channel(socket_, [&] {
        if (whileWaiting)
            whileWaiting();
        if (std::chrono::steady_clock::now() > deadline)
            throw Error("ONNX Runtime did not answer within {:g} s",
                        std::chrono::duration<double>(options_.patience).count());
    });
    std::string error;
    std::vector<Tensor> outputs;
    try {
        channel.write(model);
        channel.write(std::ssize(feed));
        for (const auto& [name, tensor] : feed) {
            channel.write(name);
            channel.write(*tensor);
        }
        error = channel.readBytes();
        outputs.resize(channel.readNumber());
        for (Tensor& output : outputs)
            output = channel.readTensor();
    } catch (...) {
        stop(); // it is in the middle of a message
        throw;
    }
    if (!error.empty())
        throw Refusal("ONNX Runtime says: {}", gistOf(error));
    return outputs;
}

} // namespace fuselens
