// A message for people, together with its gist: the message without the details that vary, such as names. Messages are
// grouped by gist, so "“a” is read twice" and "“b” is read twice" are listed together as "… is read twice".
#pragma once

#include "core/base/text.h"

namespace fuselens {

struct Sentence {
    std::string text;
    std::string gist;

    static Sentence plain(const std::string& text) { return {text, text}; }
    static Sentence detail(std::string text) { return {std::move(text), "…"}; }
    /// A quoted name, which is a detail.
    static Sentence name(std::string_view name) { return detail(quote(name)); }
};

template <typename Part>
const Part& wordsOf(const Part& part, std::string Sentence::* /*form*/) {
    return part; // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression
}

inline const std::string& wordsOf(const Sentence& part, std::string Sentence::* form) {
    return part.*form;
}

template <typename... Parts>
using SentenceFormat = std::format_string<decltype(wordsOf(std::declval<const Parts&>(), nullptr))...>;

/// Like std::format, for parts of which some may be sentences.
template <typename... Parts>
Sentence say(SentenceFormat<Parts...> format, const Parts&... parts) {
    return {formattedFrom(format.get(), std::make_format_args(wordsOf(parts, &Sentence::text)...)),
            formattedFrom(format.get(), std::make_format_args(wordsOf(parts, &Sentence::gist)...))};
}

} // namespace fuselens
