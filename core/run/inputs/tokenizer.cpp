#include "core/run/inputs/tokenizer.h"

#include "core/base/channel.h"
#include "core/base/json.h"
#include "core/run/runtime/choice.h"

#include <cstdlib>

namespace fuselens {
namespace {

std::vector<std::string> pythonsToTry() {
    std::vector<std::string> pythons;
    if (const RuntimeChoice::Ptr choice = RuntimeChoice::current(); !choice->python.empty())
        pythons.push_back(choice->command().front());
    if (const char* own = std::getenv("FUSELENS_WHEEL_PYTHON"))
        pythons.emplace_back(own);
    pythons.emplace_back("python3");
    return pythons;
}

} // namespace

Tokenizer::Tokenizer(const std::filesystem::path& file, const Progress& progress)
    : progress_(progress.as("Reading the text")) {
    const std::vector<std::string> pythons = pythonsToTry();
    for (const std::string& python : pythons)
        try {
            child_ = std::make_unique<ChildProcess>(
                std::vector<std::string>{python, libraryFolder() / "tokenizer_main.py", file});
            ask(Json::array({"start"}));
            break;
        } catch (const Error&) {
            child_.reset(); // there is no such Python, or it lacks the package
        }
    if (!child_)
        throw Error("text needs the Python package tokenizers, which was not found in {}. Install it with “{} -m pip "
                    "install tokenizers”, or name a Python that has it with --runtime",
                    joined(pythons, " or ", [](const std::string& python) { return printable(python, 1000); }),
                    printable(shellWord(pythons.front()), 1000));
    const Json own = withFileInErrors("read", file, [this] { return ask(Json::array({"load"})); });
    ownLimit = own.at(0);
    if (!own.at(1).is_null())
        padding = own.at(1);
}

Json Tokenizer::ask(const Json& request) {
    Channel channel(child_->socket(), "the tokenizer", [this] { progress_("", 0, 0); });
    channel.write(request.dump());
    const Json answer = Json::parse(channel.readBytes());
    if (answer.contains("error"))
        throw Error("the tokenizer says: {}", printable(answer["error"].get<std::string>()));
    return answer.at("result");
}

std::vector<Integers> Tokenizer::encode(const std::vector<std::string>& texts, std::int64_t limit) {
    return ask(Json::array({"encode", texts, limit}));
}

std::string Tokenizer::decode(const Integers& ids) {
    return ask(Json::array({"decode", ids}));
}

std::vector<std::string> Tokenizer::tokens(const Integers& ids) {
    return ask(Json::array({"tokens", ids}));
}

} // namespace fuselens
