#include "core/run/runtime/runtime.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/runtime/protocol.h"

#include <regex.h>

#include <algorithm>

namespace fuselens {
namespace {

/// ONNX Runtime's messages hold source paths and C++ signatures, and end with what went wrong.
std::string gistOf(std::string message) {
    std::ranges::replace(message, '\n', ' ');
    for (const std::string_view mark : {"Status Message: ", " was false. "})
        if (const auto found = message.rfind(mark); found != std::string::npos && found + mark.size() < message.size())
            message.erase(0, found + mark.size());
    message.resize(std::min(message.size(), 2000UZ));
    static const regex_t place = [] {
        regex_t compiled; // unlike std::regex, this takes no time to build
        regcomp(&compiled, R"(/[^ ]+:[0-9]+ [^(]*(\([^)]*\))?( const)? ?)", REG_EXTENDED);
        return compiled;
    }();
    for (regmatch_t found; regexec(&place, message.c_str(), 1, &found, 0) == 0;)
        message.erase(found.rm_so, found.rm_eo - found.rm_so);
    return printable(message.substr(0, message.find_last_not_of(". ") + 1), 300);
}

} // namespace

Runtime::Answer Runtime::ask(RunMode mode, bool anew, const std::string& model, const Feed& feed,
                             const std::function<void()>& whileWaiting) {
    if (!runner_)
        runner_.emplace(options_.runner.empty() ? libraryFolder() / "fuselens-runner" : options_.runner);
    const auto deadline = std::chrono::steady_clock::now() + options_.patience;
    std::uint64_t inputBytes = 0;
    for (const auto& input : feed)
        inputBytes += input.second->byteCount();
    Channel channel(runner_->socket(), "ONNX Runtime", [&] {
        if (whileWaiting)
            whileWaiting();
        if (options_.memory && runner_->residentBytes() > *options_.memory + 2 * inputBytes)
            throw OverLimit("ONNX Runtime needs more than {} for it", byteSize(*options_.memory));
        if (std::chrono::steady_clock::now() > deadline)
            throw OverLimit("ONNX Runtime did not answer within {:g} s",
                            std::chrono::duration<double>(options_.patience).count());
    });
    std::string error;
    Loading loading = Loading::Failed;
    Answer answer;
    try {
        channel.write(static_cast<std::int64_t>(mode));
        channel.write(static_cast<std::int64_t>(anew));
        channel.write(model);
        channel.write(std::ssize(feed));
        for (const auto& [name, tensor] : feed) {
            channel.write(name);
            writeTensor(channel, *tensor);
        }
        error = channel.readBytes();
        loading = static_cast<Loading>(channel.readNumber());
        answer.seconds = static_cast<double>(channel.readNumber()) / 1e9;
        answer.outputs.resize(channel.readNumber());
        for (Tensor& output : answer.outputs)
            output = readTensor(channel);
    } catch (...) {
        runner_.reset(); // it is in the middle of a message
        throw;
    }
    if (loading != Loading::Done)
        throw LoadRefusal(gistOf(error), loading == Loading::LacksKernel);
    if (!error.empty())
        throw Refusal(gistOf(error));
    return answer;
}

} // namespace fuselens
