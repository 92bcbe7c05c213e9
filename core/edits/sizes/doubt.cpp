#include "core/edits/sizes/doubt.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <ranges>

namespace fuselens {
namespace {

std::string flagFor(const SizeDoubt& doubt, Meaning meaning) {
    const std::string word =
        formatted("{}={}", printable(doubt.name, 1000), meaningNames.at(static_cast<std::size_t>(meaning)));
    const bool isPlain = std::ranges::all_of(word, [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_./=:-").contains(static_cast<char>(c));
    });
    return "--baked " + (isPlain ? word : "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'");
}

std::string questionAbout(std::vector<SizeDoubt> doubts) {
    constexpr std::size_t listed = 20;
    std::erase_if(doubts, [](const SizeDoubt& doubt) { return doubt.answer.has_value(); });
    std::string text = formatted("{} a constant that may or may not be the old size. Say what is meant:\n",
                                 counted(doubts.size(), "node has", "nodes have"));
    for (const SizeDoubt& doubt : doubts | std::views::take(listed)) {
        text += formatted("  {}\n", doubt.finding);
        for (const auto& [meaning, effect] : doubt.effects)
            text += formatted("    {}: {}\n", flagFor(doubt, meaning), effect);
    }
    if (doubts.size() > listed)
        text += formatted("  … and {} more\n", doubts.size() - listed);
    return text + "--baked '*=keep' and the like answer for all other nodes";
}

} // namespace

UnansweredDoubts::UnansweredDoubts(std::vector<SizeDoubt> doubts)
    : Error("{}", questionAbout(doubts)), doubts_(std::make_shared<std::vector<SizeDoubt>>(std::move(doubts))) {}

} // namespace fuselens
