// Compiles the pattern of a rule, and is then the symbol table that says what each of its names stands for.
#pragma once

#include "core/fuse/rules/syntax.h"

#include <map>

namespace fuselens::rules {

/// A rule whose pattern has been compiled, and what its names stand for.
class Scope {
public:
    struct Symbol {
        Pattern handle;
        /// Null for a value that the pattern only reads.
        const Rule::Let* let = nullptr;
    };

    /// Throws Mistake.
    explicit Scope(Rule written);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    const Rule& rule() const { return rule_; }
    /// Throws Mistake unless the expression is the name of a value.
    const Symbol& value(const Expression& name) const;
    /// Null unless the pattern binds an attribute to the name.
    const AttributePattern* attribute(const Expression& name) const;
    auto attributes() const { return attributes_ | std::views::values; }
    /// The conditions that the pattern implies: the contents of lists, output counts, and no unmentioned attributes.
    const std::vector<Condition>& implied() const { return implied_; }
    /// The operators that make a site worth reporting.
    std::vector<Pattern> hallmarks() const;

private:
    void define(Rule::Let& let);
    Pattern compile(Expression& expression);
    Pattern compileName(const Expression& name);
    Pattern compileCall(Expression& call);
    AttributePattern compileSetting(const Setting& setting);
    void collectOperators(const Expression& expression, std::vector<const Expression*>& found) const;

    Rule rule_;
    std::map<std::string, Symbol> values_;
    std::map<std::string, AttributePattern> attributes_;
    std::vector<Condition> implied_;
    int operatorCount_ = 0;
};

} // namespace fuselens::rules
