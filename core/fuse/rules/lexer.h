// Splits the text of rules into tokens.
#pragma once

#include "core/fuse/rules/syntax.h"

namespace fuselens::rules {

struct Token {
    enum class Kind { Word, Number, Text, Sign, End };

    Kind kind = Kind::End;
    /// For a string, this is without the quotes and escapes.
    std::string text;
    Place place;
    /// Where it starts and ends, in bytes.
    std::size_t start = 0;
    std::size_t end = 0;
};

/// The last token is an End. Throws Mistake.
std::vector<Token> tokensOf(std::string_view text);

} // namespace fuselens::rules
