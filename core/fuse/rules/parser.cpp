// A recursive-descent parser for rules, and the "did you mean" suggestions of its error messages.
#include "core/fuse/rules/lexer.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

namespace fuselens::rules {
namespace {

using Form = Expression::Kind;

// These limits bound the depth of every recursion over a rule.
constexpr int deepestNesting = 64;
constexpr std::size_t mostTokens = 4000;
constexpr std::size_t mostRules = 1000;

const std::vector<std::string>& keywords() {
    static const std::vector<std::string> all{"rule",     "let",   "match",   "given",   "where",   "emit", "if",
                                              "hallmark", "casts", "assumes", "formula", "becomes", "turn"};
    return all;
}

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text), tokens_(tokensOf(text)) {}

    std::vector<Rule> rules() {
        std::vector<Rule> all;
        while (peek().kind != Token::Kind::End)
            if (all.size() == mostRules)
                throw Mistake(peek().place, "a text may have at most {} rules", mostRules);
            else
                all.push_back(rule());
        return all;
    }

private:
    const Token& peek() const { return tokens_[next_]; }
    bool isAt(std::string_view text) const { return peek().kind != Token::Kind::Text && peek().text == text; }

    const Token& take() {
        if (next_ - ruleStart_ > mostTokens)
            throw Mistake(peek().place, "a rule may have at most {} words and signs", mostTokens);
        return tokens_[peek().kind == Token::Kind::End ? next_ : next_++];
    }

    bool skip(std::string_view text) { return isAt(text) && !take().text.empty(); }

    [[noreturn]] void fail(std::string_view wanted, const std::string& hint = "") const {
        // What is missing at the end of a line is reported there, and not in the next.
        if (next_ > ruleStart_ && hint.empty() &&
            (peek().kind == Token::Kind::End ||
             (isKeyword(peek().text) && peek().place.line > tokens_[next_ - 1].place.line))) {
            const Token& last = tokens_[next_ - 1];
            throw Mistake({last.place.line, last.place.column + static_cast<int>(last.end - last.start)},
                          "{} is missing", wanted);
        }
        throw Mistake(peek().place, "{} belongs here, and not {}{}", wanted, quote(peek().text), hint);
    }

    void expect(std::string_view text) {
        if (!skip(text))
            fail(quote(text));
    }

    const Token& takeA(Token::Kind kind, std::string_view wanted) {
        if (peek().kind != kind || (kind == Token::Kind::Word && isKeyword(peek().text)))
            fail(wanted);
        return take();
    }

    template <typename Item>
    std::vector<Item> listOf(Item (Parser::*item)()) {
        std::vector<Item> items;
        do
            items.push_back((this->*item)());
        while (skip(","));
        return items;
    }

    Rule rule() {
        ruleStart_ = next_;
        if (!isAt("rule"))
            fail(quote("rule"), suggestionFor(peek().text, {"rule"}));
        const std::size_t start = take().start;
        Rule rule{.place = peek().place};
        rule.name = takeA(Token::Kind::Word, "the name of the rule").text;
        while (peek().kind != Token::Kind::End && !isAt("rule"))
            clause(rule);
        if (rule.results.empty() || rule.emits.empty())
            throw Mistake(rule.place, "the rule {} has no {} line", quote(rule.name),
                          rule.results.empty() ? "match" : "emit");
        rule.text = textFrom(start);
        return rule;
    }

    std::string textFrom(std::size_t start) const {
        return std::string(text_.substr(start, tokens_[next_ - 1].end - start));
    }

    void clause(Rule& rule) {
        const std::map<std::string, std::string*> strings{
            {"formula", &rule.formula}, {"becomes", &rule.becomes}, {"assumes", &rule.assumes}};
        const std::map<std::string, std::vector<Expression>*> conditions{{"given", &rule.given},
                                                                         {"where", &rule.where}};
        if (peek().kind != Token::Kind::Word || !isKeyword(peek().text) || isAt("if"))
            fail("a line that starts with let, match, where or emit", suggestionFor(peek().text, keywords()));
        const Token& keyword = take();
        if (strings.contains(keyword.text)) {
            *strings.at(keyword.text) = printable(takeA(Token::Kind::Text, "a string in double quotes").text, 400);
        } else if (conditions.contains(keyword.text)) {
            conditions.at(keyword.text)->append_range(listOf(&Parser::condition));
        } else if (keyword.text == "let") {
            Rule::Let& let = rule.lets.emplace_back(listOf(&Parser::name));
            expect("=");
            let.value = choice();
        } else if (keyword.text == "match") {
            match(rule, keyword.place);
        } else if (keyword.text == "emit") {
            Rule::Emit& emit = rule.emits.emplace_back(choice());
            if (skip("if"))
                emit.conditions = listOf(&Parser::condition);
        } else if (keyword.text == "hallmark") {
            rule.hallmarks.append_range(listOf(&Parser::name));
        } else if (keyword.text == "casts") {
            rule.casts = name();
        } else {
            std::tie(rule.phase, rule.rank) = phaseAndRank();
        }
    }

    void match(Rule& rule, Place place) {
        if (!rule.results.empty())
            throw Mistake(place, "a rule has one match line; “|” gives alternatives");
        const std::size_t start = peek().start;
        rule.results = listOf(&Parser::choice);
        if (rule.formula.empty())
            rule.formula = formulaFrom(rule.lets.empty() ? start : tokens_[ruleStart_ + 2].start);
    }

    /// The tokens so far on one line, without comments.
    std::string formulaFrom(std::size_t start) const {
        std::string formula;
        for (std::size_t index = ruleStart_ + 2; index < next_; ++index) {
            const Token& token = tokens_[index];
            if (token.start < start)
                continue;
            if (token.kind == Token::Kind::Word && isKeyword(token.text))
                formula += formula.empty() ? "" : ";";
            else
                formula += (formula.empty() || tokens_[index - 1].end == token.start ? "" : " ") +
                           std::string(text_.substr(token.start, token.end - token.start));
        }
        return printable(formula, 300);
    }

    std::pair<Phase, int> phaseAndRank() {
        const std::vector<std::string> phases{"own", "formulas", "tidying", "blocks", "extensions", "leftovers"};
        const auto phase = std::ranges::find(phases, peek().text);
        if (phase == phases.end())
            fail("one of " + joined(phases, ", "));
        take();
        const std::int64_t rank = peek().kind == Token::Kind::Number ? number().integer.value_or(0) : 0;
        return {static_cast<Phase>(phase - phases.begin()), static_cast<int>(std::min(rank, 1000Z))};
    }

    Expression name() {
        const Token& word = takeA(Token::Kind::Word, "a name");
        return {Form::Name, word.place, word.text};
    }

    Expression condition() {
        Expression left = primary();
        for (const char* sign : {"<", "<=", ">", ">=", "==", "!="})
            if (const Place place = peek().place; skip(sign))
                return {.kind = Form::Call, .place = place, .text = sign, .parts = {std::move(left), primary()}};
        return left;
    }

    Expression choice() {
        Expression first = chain(0);
        if (!isAt("|"))
            return first;
        Expression all{.kind = Form::Choice, .place = first.place};
        for (all.parts.push_back(std::move(first)); skip("|");)
            all.parts.push_back(chain(0));
        return all;
    }

    /// Level 0 is a sum, and level 1 a product.
    Expression chain(std::size_t level) {
        constexpr std::array<std::array<const char*, 4>, 2> levels{
            {{"+", "-", "Add", "Sub"}, {"*", "/", "Mul", "Div"}}};
        // Beyond this, there are too many groupings to try them all.
        constexpr std::size_t mostOperands = 4;
        const auto [joins, parts, joined, parted] = levels.at(level);
        const auto operand = [&] { return level == 0 ? chain(1) : primary(); };
        const int depth = depth_;
        Expression left = operand();
        for (bool isOpen = false; isAt(joins) || isAt(parts);) {
            const Token& sign = take();
            if (!isOpen || sign.text != joins || left.parts.size() == mostOperands) {
                descend();
                Expression call{.kind = Form::Call, .place = sign.place, .text = sign.text == joins ? joined : parted};
                call.parts.push_back(std::move(left));
                left = std::move(call);
            }
            left.parts.push_back(operand());
            isOpen = sign.text == joins;
        }
        depth_ = depth;
        return left;
    }

    void descend() {
        if (++depth_ > deepestNesting)
            throw Mistake(peek().place, "this is nested more than {} deep", deepestNesting);
    }

    Expression primary() {
        descend();
        Expression inner = atom();
        --depth_;
        return inner;
    }

    Expression atom() {
        const Place place = peek().place;
        if (skip("(")) {
            Expression inner = choice();
            expect(")");
            return inner;
        }
        if (skip("[")) {
            Expression list{.kind = Form::List, .place = place};
            if (!isAt("]"))
                list.parts = listOf(&Parser::primary);
            expect("]");
            return list;
        }
        if (peek().kind == Token::Kind::Text)
            return {Form::Text, place, take().text};
        if (peek().kind == Token::Kind::Number || isAt("-") || isAt("~") || isAt("inf"))
            return number();
        if (skip("_"))
            return {Form::Omitted, place};
        Expression word{Form::Name, place, takeA(Token::Kind::Word, "a value").text};
        const bool isOperator =
            word.text.contains('.') || std::isupper(static_cast<unsigned char>(word.text.front())) != 0;
        if (isOperator && skip("<")) {
            word.attributes = listOf(&Parser::setting);
            expect(">");
        }
        if (isOperator && word.attributes.empty() && !isAt("("))
            throw Mistake(place, "{} has no inputs; the name of a value starts in lower case, and has no dot",
                          quote(word.text));
        if (isOperator || isAt("(")) {
            expect("(");
            word.kind = Form::Call;
            if (!isAt(")"))
                word.parts = listOf(&Parser::choice);
            expect(")");
        }
        return word;
    }

    Setting setting() {
        Setting setting{.place = peek().place};
        if (peek().kind != Token::Kind::Word)
            fail("the name of an attribute");
        setting.name = take().text;
        expect("=");
        setting.value = choice();
        return setting;
    }

    Expression number() {
        Expression number{.kind = Form::Number, .place = peek().place};
        number.isRough = skip("~");
        number.text = skip("-") ? "-" : "";
        if (peek().kind != Token::Kind::Number && !isAt("inf"))
            fail("a number", number.text.empty() ? "" : "; Neg(…) negates a value");
        number.text += take().text;
        const auto isReadInto = [&](auto& value) {
            const auto [end, error] = std::from_chars(number.text.data(), std::to_address(number.text.end()), value);
            return error == std::errc() && *end == '\0';
        };
        if (!isReadInto(number.number))
            throw Mistake(number.place, "{} is no number", quote(number.text));
        if (std::int64_t whole = 0; isReadInto(whole))
            number.integer = whole;
        return number;
    }

    std::string_view text_;
    std::vector<Token> tokens_;
    std::size_t next_ = 0;
    std::size_t ruleStart_ = 0;
    int depth_ = 0;
};

/// The Levenshtein distance, ignoring case.
std::size_t distanceBetween(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::ranges::iota(row, 0);
    for (const char letter : a)
        for (std::size_t diagonal = row[0]++, i = 0; i < b.size(); ++i) {
            const bool isSame =
                std::tolower(static_cast<unsigned char>(letter)) == std::tolower(static_cast<unsigned char>(b[i]));
            diagonal = std::exchange(row[i + 1], std::min({row[i] + 1, row[i + 1] + 1, diagonal + (isSame ? 0 : 1)}));
        }
    return row.back();
}

} // namespace

std::vector<Rule> parse(std::string_view text) {
    return Parser(text).rules();
}

bool isKeyword(std::string_view word) {
    return std::ranges::contains(keywords(), word);
}

std::string suggestionFor(std::string_view word, const std::vector<std::string>& known) {
    constexpr std::size_t longest = 100;
    const auto distance = [&](const std::string& other) {
        // The domain may be what is missing.
        const std::size_t bare = 1 + distanceBetween(word, std::string_view(other).substr(other.rfind('.') + 1));
        return std::pair(std::min(bare, distanceBetween(word, other)), other);
    };
    if (known.empty() || word.size() > longest)
        return "";
    const auto [letters, nearest] = std::ranges::min(known | std::views::transform(distance));
    return letters <= std::max(2UZ, word.size() / 3) && letters < word.size()
               ? formatted("; did you mean {}?", quote(nearest))
               : "";
}

} // namespace fuselens::rules
