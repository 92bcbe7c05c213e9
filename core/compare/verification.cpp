#include "core/compare/verification.h"

#include <algorithm>

namespace fuselens {

Verification Verification::of(const Model& first, const Model& second, const ComparisonOptions& options,
                              const Budgets& budgets) {
    ComparisonOptions how = options;
    how.findsDivergence = budgets.empty();
    Verification result{compareModels(first, second, how)};
    const CheckResult& check = result.comparison.check;
    if (budgets.empty() && (check.answer != CheckResult::Answer::Differs || !check.cosine))
        return result;
    try {
        result.quality = Quality::of(first, second, options.run, budgets);
    } catch (const Error&) {
        // Nobody has asked for the measures, and the comparison says what is wrong.
        if (!budgets.empty())
            throw;
    }
    return result;
}

std::optional<bool> Verification::meetsBudgets() const {
    if (!quality || quality->budgets.empty())
        return {};
    const auto isBroken = [](const CheckResult& check) {
        return check.answer == CheckResult::Answer::Differs && !check.cosine;
    };
    const auto hasBroken = [&](const Comparison::Round& round) {
        return std::ranges::any_of(round.outputs, isBroken, &Comparison::Output::check);
    };
    return !isBroken(comparison.check) && std::ranges::none_of(comparison.rounds, hasBroken) &&
           std::ranges::all_of(quality->figures, [this](const Quality::Figure& one) { return quality->meets(one); });
}

std::string Verification::summary(const Model& second) const {
    const auto isMet = meetsBudgets();
    if (!isMet)
        return comparison.summary(second) + (quality ? quality->summary() : "");
    // With budgets a difference is expected, so the search for its cause is left out.
    return formatted("Overall: {}\n{}The second model {} the budgets.\n", comparison.check.text(), quality->summary(),
                     *isMet ? "meets" : "misses");
}

} // namespace fuselens
