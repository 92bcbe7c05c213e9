#include "core/fuse/rules/lexer.h"

namespace fuselens::rules {
namespace {

constexpr std::string_view numerals = "0123456789";
constexpr std::string_view wordLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";

bool continuesCharacter(char byte) {
    return (byte & 0xC0) == 0x80;
}

class Lexer {
public:
    explicit Lexer(std::string_view text) : text_(text) {}

    /// The name of a rule may have hyphens, and start with a digit.
    Token next(bool isRuleName) {
        skipBlanks();
        Token token{.place = place_, .start = at_};
        if (rest().empty())
            return token;
        if (rest().front() == '"') {
            token.kind = Token::Kind::Text;
            token.text = quoted();
        } else {
            const auto [kind, length] = measure(isRuleName);
            token.kind = kind;
            token.text = rest().substr(0, length);
            advance(length);
        }
        token.end = at_;
        return token;
    }

private:
    std::string_view rest() const { return text_.substr(at_); }
    std::size_t endOf(std::string_view letters, std::size_t from = 0) const {
        return std::min(rest().size(), rest().find_first_not_of(letters, from));
    }

    void advance(std::size_t count) {
        for (; count > 0 && !rest().empty(); --count, ++at_)
            if (rest().front() == '\n' || (rest().front() == '\r' && !rest().starts_with("\r\n")))
                place_ = {place_.line + 1, 1};
            else if (!continuesCharacter(rest().front()))
                ++place_.column;
    }

    void skipBlanks() {
        // The last two cases are a no-break space, as pasted from a web page, and a byte-order mark.
        while (true)
            if (rest().starts_with('#'))
                advance(rest().find_first_of("\r\n"));
            else if (endOf(" \t\r\n") > 0)
                advance(endOf(" \t\r\n"));
            else if (rest().starts_with("\xC2\xA0"))
                advance(2);
            else if (rest().starts_with("\xEF\xBB\xBF"))
                at_ += 3;
            else
                return;
    }

    std::pair<Token::Kind, std::size_t> measure(bool isRuleName) const {
        if (const std::size_t length = endOf(std::string(wordLetters) + "-"); isRuleName && length > 0)
            return {Token::Kind::Word, length};
        if (endOf(numerals, rest().starts_with('.') ? 1 : 0) > (rest().starts_with('.') ? 1 : 0)) {
            std::size_t length = endOf(wordLetters);
            if (const char last = rest()[length - 1]; (last == 'e' || last == 'E') && endOf("+-", length) == length + 1)
                length = endOf(wordLetters, length + 1);
            return {Token::Kind::Number, length};
        }
        if (endOf(wordLetters) > 0)
            return {Token::Kind::Word, endOf(wordLetters)};
        for (const std::string_view sign : {"<=", ">=", "==", "!="})
            if (rest().starts_with(sign))
                return {Token::Kind::Sign, 2};
        if (endOf("()[]<>=,|+-*/~") > 0)
            return {Token::Kind::Sign, 1};
        std::size_t length = 1;
        while (length < std::min(4UZ, rest().size()) && continuesCharacter(rest()[length]))
            ++length;
        throw Mistake(place_, "{} has no meaning here{}", quote(rest().substr(0, length)),
                      length > 1 ? "; outside strings and comments, a rule is plain ASCII" : "");
    }

    std::string quoted() {
        const Place start = place_;
        std::string text;
        for (advance(1); !rest().starts_with('"'); advance(1)) {
            if (rest().starts_with('\\'))
                advance(1);
            if (rest().empty() || endOf("\r\n") > 0)
                throw Mistake(start, "this string does not end on its line");
            text += rest().front();
        }
        advance(1);
        return text;
    }

    std::string_view text_;
    std::size_t at_ = 0;
    Place place_{1, 1};
};

} // namespace

std::vector<Token> tokensOf(std::string_view text) {
    if (text.size() > largestText)
        throw Mistake({1, 1}, "the text is over {}, the limit for rules", byteSize(largestText));
    if (text.contains('\0'))
        throw Mistake({1, 1}, "this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    Lexer lexer(text);
    std::vector tokens{lexer.next(false)};
    while (tokens.back().kind != Token::Kind::End)
        tokens.push_back(lexer.next(tokens.back().kind == Token::Kind::Word && tokens.back().text == "rule"));
    return tokens;
}

} // namespace fuselens::rules
