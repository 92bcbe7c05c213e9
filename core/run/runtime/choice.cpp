#include "core/run/runtime/choice.h"

#include "core/base/process.h"
#include "core/run/runtime/runtime.h"

#include <absl/strings/ascii.h>

#include <mutex>
#include <tuple>

namespace fuselens {
namespace {

std::mutex choiceMutex;
RuntimeChoice::Ptr currentChoice;

} // namespace

RuntimeChoice::Ptr RuntimeChoice::current() {
    const std::scoped_lock lock(choiceMutex);
    if (!currentChoice)
        currentChoice = std::make_shared<RuntimeChoice>();
    return currentChoice;
}

void RuntimeChoice::choose(Ptr choice) {
    const std::scoped_lock lock(choiceMutex);
    currentChoice = std::move(choice);
}

RuntimeChoice::Ptr RuntimeChoice::started(const Progress& progress) const {
    if (const std::string word = absl::AsciiStrToLower(provider);
        python.empty() && word != "cpu" && word != "cpuexecutionprovider")
        throw Error("The bundled runtime has only the provider cpu, and not {}. Choose a Python that has it, as with "
                    "--runtime.",
                    quote(provider));
    const auto result = std::make_shared<RuntimeChoice>(*this);
    const auto failure = [this](std::string_view cause) {
        return Error("Cannot use the runtime {}: {}", python.empty() ? "that is bundled" : printable(python, 1000),
                     cause);
    };
    try {
        const Runtime runtime({.timeout = std::chrono::minutes(2), .memory = std::nullopt, .choice = result});
        const Outputs words = runtime.run("", {}, progress.as("Starting the runtime"), RunMode::Describe).outputs;
        result->about = {printable(words.at(0).bytes()), printable(words.at(1).bytes()),
                         printable(words.at(2).bytes())};
        if (result->isOnnxRuntime())
            std::ignore = Release::named(result->about.version); // it may be older than all that we know
    } catch (const Refusal& refusal) {
        throw failure(refusal.cause());
    } catch (const Crash&) {
        throw failure("it ended without an answer. It must be a Python 3.8 or later.");
    } catch (const Error& error) {
        throw failure(error.what());
    }
    return result;
}

std::vector<std::string> RuntimeChoice::command() const {
    if (python.empty())
        return {libraryFolder() / "fuselens-runner", std::to_string(threads)};
    // A bare name is looked for on the PATH alone, so that no folder that happens to have it can stand in.
    std::error_code ignored;
    const bool isEnvironment = python.contains('/') && std::filesystem::exists(python + "/bin/python", ignored);
    return {isEnvironment ? python + "/bin/python" : python, libraryFolder() / "runner.py", std::to_string(threads),
            provider};
}

std::string RuntimeChoice::text() const {
    return formatted("{} {}, {}{}", about.name, about.version, about.provider,
                     threads == 0 ? "" : ", " + counted(threads, "thread"));
}

std::string RuntimeChoice::targetName() const {
    if (!isOnnxRuntime())
        return absl::AsciiStrToLower(about.name);
    return about.provider == "Dml" ? "ort-directml" : "ort-" + absl::AsciiStrToLower(about.provider);
}

} // namespace fuselens
