#include "core/shrink/search/budgets.h"

#include "core/run/measures/quality_meter.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

/// Below this many samples, the spread of a mean is itself a guess.
constexpr double fewestForMean = 20;
/// In standard errors. The true mean is worse than that in one case in twenty.
constexpr double margin = 1.645;

/// With fewer, the margin alone would miss the budget, even if all first choices stayed.
double samplesToShow(double share) {
    return std::ceil(margin * margin * share / (1 - share));
}

/// The worst of n sets gets as its margin an n-th of the distance to the best, which is about how far the next set
/// beyond it would lie.
double lossWithMargin(const Quality::Figure& figure) {
    const auto count = static_cast<double>(figure.samples);
    const double value = figure.value;
    // If all first choices stay, no mix can do better. A margin would make this one seem close to the budget, and end
    // the search for a cheaper one.
    if (figure.measure == Measure::Top1)
        return value == 1 ? 0 : lossOf(Measure::Top1, intervalOfShare(value, count, margin)[0]);
    if (figure.measure == Measure::Kl)
        return std::isfinite(value) ? value + (figure.interval[1] - value) * margin / z95 : value;
    const double worst = lossOf(figure.measure, value);
    return worst + (worst - lossOf(figure.measure, figure.interval[1])) / count;
}

} // namespace

double lossOf(Measure measure, double value) {
    if (measure == Measure::Top1)
        return (1 - value) * (1 - value);
    if (measure == Measure::Snr)
        return std::pow(10, -value / 10);
    return measure == Measure::Cosine ? 1 - value : value;
}

Budgets usualBudgets(bool hasClassScores) {
    Budgets budgets{{Measure::Cosine, 0.99}};
    if (hasClassScores)
        budgets[Measure::Kl] = 0.01;
    return budgets;
}

double excessOf(const Quality& quality, const Budgets& budgets, bool leavesMargin) {
    double excess = 0;
    for (const Quality::Figure& figure : quality.figures) {
        const auto budget = budgets.find(figure.measure);
        if (budget == budgets.end())
            continue;
        const double loss = leavesMargin ? lossWithMargin(figure) : lossOf(figure.measure, figure.value);
        if (loss != 0)
            excess = std::max(excess, std::isnan(loss) ? HUGE_VAL : loss / lossOf(figure.measure, budget->second));
    }
    return excess;
}

std::string shortageOf(const Quality& heldOut, const Budgets& budgets) {
    for (const Quality::Figure& figure : heldOut.figures) {
        const auto budget = budgets.find(figure.measure);
        if (budget == budgets.end() || (figure.measure != Measure::Top1 && figure.measure != Measure::Kl))
            continue;
        const double needed = figure.measure == Measure::Kl ? fewestForMean : samplesToShow(budget->second);
        if (!std::isfinite(needed))
            return "no number of samples shows that all first choices stay";
        if (static_cast<double>(figure.samples) < needed)
            return formatted("it takes {:.0f} samples, with {:.0f} of them held out, to show {}", 4 * needed, needed,
                             budgetsText({*budget}));
    }
    return "";
}

std::string budgetsText(const Budgets& budgets) {
    return joined(budgets, " and ", [](const auto& budget) {
        const auto [measure, limit] = budget;
        if (measure == Measure::Top1)
            return formatted("{:.10g}% of first choices kept", 100 * limit);
        if (measure == Measure::Snr)
            return formatted("{:.10g} dB of signal to noise", limit);
        return formatted("a {} of at {} {:.10g}", traitsOf(measure).title,
                         traitsOf(measure).isHigherBetter ? "least" : "most", limit);
    });
}

} // namespace fuselens
