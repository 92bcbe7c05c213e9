#pragma once

#include "core/fuse/rules/scope.h"

namespace fuselens::rules {

/// The emit lines of a rule.
class Emitter {
public:
    /// An operator of a foreign domain gets a body, unless it is among the `operators`. Throws Mistake.
    Emitter(std::shared_ptr<const Scope> scope, const Operators& operators);

    /// What must hold for the replacement to be made at all.
    const std::vector<Condition>& needs() const { return needs_; }
    /// The operators, in words.
    std::string becomes() const;
    Operand operator()(Rewrite& r) const;

private:
    struct Line {
        const Expression* value = nullptr;
        std::vector<std::function<bool(const Rewrite&)>> conditions;
        bool needsBody = false;
    };

    void check(const Expression& value, bool isWhole, const Operators& operators);
    void checkSetting(const Expression& value);
    Operand operandOf(const Expression& value, Rewrite& r) const;
    Operand make(const Expression& call, bool needsBody, Rewrite& r) const;
    std::optional<Attribute> attributeOf(const std::string& name, const Expression& value, const Node& node,
                                         const Site& site) const;

    std::shared_ptr<const Scope> scope_;
    std::vector<Line> lines_;
    std::vector<Condition> needs_;
};

} // namespace fuselens::rules
