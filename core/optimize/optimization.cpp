#include "core/optimize/optimization.h"

#include <algorithm>
#include <cmath>

namespace fuselens {

std::optional<double> Candidate::figureOf(Measure measure) const {
    if (!rounding)
        return {};
    std::optional<double> worst;
    for (const Quality::Figure& figure : rounding->quality->figures)
        if (figure.measure == measure &&
            (!worst || std::isnan(figure.value) ||
             (traitsOf(measure).isHigherBetter ? figure.value < *worst : figure.value > *worst)))
            worst = figure.value;
    return worst;
}

EditSession Optimization::apply(std::size_t index, const Progress& progress,
                                const EditSession::Listener& afterStep) const {
    const Candidate& candidate = candidates.at(index);
    if (afterStep)
        std::ranges::for_each(candidate.sessions, afterStep);
    EditSession session = sessionOf(candidate);
    if (candidate.rounding)
        session.perform(*candidate.rounding->edit, progress.as("Rewriting the layers"), afterStep);
    return session;
}

std::size_t Optimization::stepCountOf(std::size_t index) const {
    const Candidate& candidate = candidates.at(index);
    return start.stepCount() + candidate.sessions.size() + (candidate.rounding ? 1 : 0);
}

Measure Optimization::measure() const {
    if (!budgets.empty())
        return budgets.begin()->first;
    const auto hasClasses = [](const Candidate& one) { return one.figureOf(Measure::Top1).has_value(); };
    return std::ranges::any_of(candidates, hasClasses) ? Measure::Top1 : Measure::Cosine;
}

double Optimization::secondsOf(const Candidate& candidate, std::size_t workload) const {
    return candidates.front().timing->byWorkload.at(workload).median * candidate.timing->byWorkload.at(workload).ratio;
}

} // namespace fuselens
