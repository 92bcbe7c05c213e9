// The syntax tree of a rule, and its parser. docs/rules.md describes the language.
#pragma once

#include "core/base/error.h"
#include "core/fuse/match/fusion.h"

namespace fuselens::rules {

struct Place {
    int line = 0;
    int column = 0;
};

/// An error in a text of rules. Its message starts with the line and the column.
class Mistake : public Error {
public:
    template <typename... Args>
    Mistake(Place where, std::format_string<const Args&...> format, const Args&... args)
        : Error("{}:{}: {}", where.line, where.column, formatted(format, args...)), place(where) {}

    Place place;
};

struct Setting;

struct Expression {
    enum class Kind { Name, Number, List, Text, Omitted, Call, Choice };

    Kind kind = Kind::Name;
    Place place;
    /// A name, a string, the digits of a number, or what is called: an operator, a condition or a comparison.
    std::string text;
    double number = 0;
    /// Set for a number that is written as an integer.
    std::optional<std::int64_t> integer;
    /// Whether a number has a tilde, and so matches within a tolerance.
    bool isRough = false;
    /// The inputs, the alternatives or the elements. A sum or product without parentheses has all its operands.
    std::vector<Expression> parts;
    std::vector<Setting> attributes;
    /// The compiled pattern, for an expression that is part of one.
    std::optional<Pattern> handle;

    bool is(Kind other) const { return kind == other; }
    /// Whether it is a number or a list, and so stands for a constant.
    bool isLiteral() const { return is(Kind::Number) || is(Kind::List); }
};

/// An attribute in a call, as in `Softmax<axis = -1>`.
struct Setting {
    std::string name;
    Place place;
    Expression value;
};

struct Rule {
    struct Let {
        /// One for each output.
        std::vector<Expression> names;
        Expression value;
    };
    struct Emit {
        Expression value;
        std::vector<Expression> conditions;
    };

    std::string name;
    Place place;
    /// The source text, from the keyword `rule` to the last token.
    std::string text;
    std::string formula;
    std::string becomes;
    std::string assumes;
    Phase phase = Phase::Own;
    int rank = 0;
    std::vector<Let> lets;
    std::vector<Expression> results;
    std::vector<Expression> given;
    std::vector<Expression> where;
    std::vector<Expression> hallmarks;
    /// The value whose precision the Casts in a match must keep, if those are passed over.
    std::optional<Expression> casts;
    std::vector<Emit> emits;
};

inline constexpr std::size_t largestText = 1'000'000;

/// Throws Mistake.
std::vector<Rule> parse(std::string_view text);

/// Whether the word starts a clause, and so cannot name a value.
bool isKeyword(std::string_view word);
/// "; did you mean “Sigmoid”?", or "" if none of the `known` is near.
std::string suggestionFor(std::string_view word, const std::vector<std::string>& known);

} // namespace fuselens::rules
