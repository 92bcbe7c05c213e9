#include "core/run/runtime/runtime.h"

#include "core/base/process.h"

#include <regex.h>

#include <algorithm>
#include <mutex>

namespace fuselens {
namespace {

/// Cuts a message of ONNX Runtime down to its cause, which comes last, without source paths and C++ signatures.
std::string gistOf(std::string message) {
    std::ranges::replace(message, '\n', ' ');
    for (const std::string_view mark : {"Status Message: ", " was false. "})
        if (const auto found = message.rfind(mark); found != std::string::npos && found + mark.size() < message.size())
            message.erase(0, found + mark.size());
    message.resize(std::min(message.size(), 2000UZ));
    static const regex_t sourceLocation = [] {
        regex_t compiled; // unlike std::regex, this takes no time to build
        regcomp(&compiled, R"(/[^ ]+:[0-9]+ [^(]*(\([^)]*\))?( const)? ?)", REG_EXTENDED);
        return compiled;
    }();
    for (regmatch_t found; regexec(&sourceLocation, message.c_str(), 1, &found, 0) == 0;)
        message.erase(found.rm_so, found.rm_eo - found.rm_so);
    return printable(message.substr(0, message.find_last_not_of(". ") + 1), 300);
}

} // namespace

struct Runtime::Pool {
    std::mutex mutex;
    Options options;
    /// The process that ran last is at the back, since it is the most likely to have the next model loaded.
    std::vector<std::unique_ptr<ChildProcess>> idle;
};

Runtime::Runtime(Options options) : pool_(std::make_shared<Pool>()) {
    pool_->options = std::move(options);
}

void Runtime::setTimeout(std::chrono::milliseconds timeout) const {
    const std::scoped_lock lock(pool_->mutex);
    pool_->options.timeout = timeout;
}

Runtime::Answer Runtime::run(const std::string& model, const Feed& feed, const Progress& progress, RunMode mode,
                             bool reloads) const {
    std::unique_lock lock(pool_->mutex);
    const Options options = pool_->options;
    if (pool_->idle.empty())
        pool_->idle.push_back(std::make_unique<ChildProcess>(
            options.runner.empty() ? options.choice->command() : std::vector{options.runner.string()}));
    // If anything below throws, the process is in the middle of a message, so it is killed with this pointer.
    std::unique_ptr<ChildProcess> runner = std::move(pool_->idle.back());
    pool_->idle.pop_back();
    lock.unlock();

    const auto deadline = std::chrono::steady_clock::now() + options.timeout;
    std::uint64_t inputBytes = 0;
    for (const auto& input : feed)
        inputBytes += input.second->byteCount();
    const std::string name = options.choice->about.name;
    Channel channel(runner->socket(), name, [&] {
        progress("Running the model", 0, 0);
        if (options.memory && runner->residentBytes() > *options.memory + 2 * inputBytes)
            throw OverMemory("{} needs more than {} for it", name, byteSize(*options.memory));
        if (std::chrono::steady_clock::now() > deadline)
            throw OverLimit("{} did not answer within {:g} s", name,
                            std::chrono::duration<double>(options.timeout).count());
    });
    channel.write(static_cast<std::int64_t>(mode));
    channel.write(static_cast<std::int64_t>(reloads));
    channel.write(model);
    channel.write(std::ssize(feed));
    for (const auto& [name, tensor] : feed) {
        channel.write(name);
        writeTensor(channel, *tensor);
    }
    const std::string error = channel.readBytes();
    const auto loading = static_cast<Loading>(channel.readNumber());
    Answer answer{.seconds = static_cast<double>(channel.readNumber()) / 1e9};
    answer.outputs.resize(channel.readNumber());
    for (Tensor& output : answer.outputs)
        output = readTensor(channel);

    lock.lock();
    pool_->idle.push_back(std::move(runner));
    if (loading != Loading::Done)
        throw LoadRefusal(name, gistOf(error), loading == Loading::LacksKernel);
    if (!error.empty())
        throw Refusal(name, gistOf(error));
    return answer;
}

} // namespace fuselens
