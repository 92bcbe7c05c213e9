// No fixed tolerance suits all models: a deep network may amplify rounding errors beyond the effect of a real fault in
// a small one. So an output that exceeds the tolerance of its type is held against the first computation's own noise.
// That computation runs again with inputs and weights perturbed by a rounding error, and an error within a few times
// the resulting change is accepted. Up to 2% of the elements are also excused if they are ill-conditioned, which means
// that their error changes by over half under the perturbation, as that of a real fault does not.
//
// Example: an output is off by 3e-4 where 1e-4 is allowed. If perturbing moves the original by 1e-4, the verdict is
// "same". If it moves the original by only 1e-7, the verdict is "differs".
#include "core/compare/judge.h"

#include "core/model/graph/dim.h"
#include "core/run/measures/element_errors.h"
#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace fuselens {
namespace {

using enum CheckResult::Answer;

constexpr int noiseRuns = 6;
/// The worst element and the average one may be off by these multiples of the noise.
constexpr double peakMargin = 8;
constexpr double averageMargin = 4;
/// With more noise than this in the average element, agreement shows nothing.
constexpr double maxAverageNoise = 0.1;

bool haveSameTypeAndShape(const Tensor& a, const Tensor& b) {
    return a.type == b.type && a.dims == b.dims;
}

/// The largest element error, and the root mean square of all. Excused elements count as 0.
struct ErrorLevel {
    double peak = 0;
    double average = 0;

    static ErrorLevel of(const std::vector<double>& errors, const std::vector<bool>& excused) {
        ErrorLevel level;
        for (std::size_t i = 0; i < errors.size(); ++i)
            if (!excused[i]) {
                level.peak = std::max(level.peak, std::abs(errors[i]));
                level.average += errors[i] * errors[i];
            }
        level.average = std::sqrt(level.average / static_cast<double>(std::max(errors.size(), 1UZ)));
        return level;
    }
};

/// Collects the evidence on one output, and keeps the verdict up to date.
class OutputJudge {
public:
    OutputJudge(const Tensor& want, const Tensor& got, std::optional<ElementType> coarsest, const JudgingRules& rules)
        : want_(want), rules_(rules) {
        const auto describe = [](const Tensor& t) {
            return nameOf(t.type) + " " + shapeText(Shape(std::from_range, t.dims));
        };
        if (!coarsest) {
            check = {NotChecked};
        } else if (!haveSameTypeAndShape(want, got)) {
            check = {Differs, 0, formatted("{} became {}", describe(want), describe(got))};
        } else if (want.type == ElementType::Unknown) {
            check = {NotChecked, 0, "it is a sequence, a map or an optional, which cannot be compared"};
        } else if (want.bytes() == got.bytes()) {
            check = {.answer = Same, .relativeError = 0, .cosine = 1};
        } else {
            allowed_ = rules.tolerance.value_or(isFloating(want.type) ? toleranceFor(*coarsest) : 0);
            errors_ = errorsBetween(want, got);
            illConditioned_.resize(errors_.elements.size());
            const auto [cosine, relativeError] = Closeness::of(want, got, rules.mayOverflow);
            check = {.error = errors_.largest, .relativeError = relativeError, .cosine = cosine};
            decide();
        }
    }

    CheckResult check;
    bool isKnownToDiffer = false;

    /// Measures noise from another result of the first computation, which differs from `want_` only by rounding.
    void recordNoise(const Tensor& again) {
        if (!haveSameTypeAndShape(want_, again)) {
            if (isUnexplained())
                check = {NotChecked, 0, "rounding alone changes its shape"};
            return;
        }
        if (!isNumeric(want_.type))
            return;
        const ElementErrors errors = errorsBetween(want_, again);
        check.noise = std::max(check.noise.value_or(0), errors.largest);
        if (!isUnexplained() || illConditioned_.empty())
            return;
        const auto flips = errors.elements | std::views::transform([](double error) { return std::isinf(error); });
        const ErrorLevel noise = ErrorLevel::of(errors.elements, {std::from_range, flips});
        noise_ = {std::max(noise_.peak, noise.peak), std::max(noise_.average, noise.average)};
        decide();
    }

    /// Takes both results for perturbed inputs. The error of a real fault stays as it is. That of a value on a
    /// threshold, or of a row of almost equal values in a normalisation, changes.
    void recordRerun(const Tensor& want, const Tensor& got) {
        if (!isUnexplained() || !haveSameTypeAndShape(want, got))
            return;
        const ElementErrors errors = errorsBetween(want, got);
        if (ErrorLevel::of(errors.elements, std::vector<bool>(errors.elements.size())).peak <= allowed_) {
            const auto [cosine, relativeError] = Closeness::of(want, got, rules_.mayOverflow);
            check = {Same, errors.largest, "", relativeError, cosine, check.noise};
        } else if (haveSameTypeAndShape(want_, want) && !illConditioned_.empty()) {
            for (std::size_t i = 0; i < illConditioned_.size(); ++i)
                if (const double before = errors_.elements[i], now = errors.elements[i];
                    std::abs(before) > allowed_ && now != before &&
                    (std::isinf(before) || std::abs(now - before) > std::abs(before) / 2))
                    illConditioned_[i] = true;
            decide();
        }
    }

    bool isUnexplained() const { return check.answer == Differs && !rules_.tolerance && !isKnownToDiffer; }

private:
    ElementErrors errorsBetween(const Tensor& want, const Tensor& got) const {
        ElementErrors errors = ElementErrors::between(want, got, rules_.tolerance.has_value());
        if (rules_.mayOverflow && isFloating(want.type))
            for (auto [error, number] : std::views::zip(errors.elements, want.numbers()))
                error = std::isfinite(number) ? error : 0;
        return errors;
    }

    void decide() {
        const std::size_t count = illConditioned_.size();
        const std::vector<bool> none(count);
        const bool areFewIllConditioned = std::cmp_less_equal(50 * std::ranges::count(illConditioned_, true), count);
        const auto isExplained = [&](const std::vector<bool>& excused) {
            const ErrorLevel level = ErrorLevel::of(errors_.elements, excused);
            return level.peak <= allowed_ + peakMargin * noise_.peak &&
                   level.average <= allowed_ + averageMargin * noise_.average;
        };
        const auto conclude = [&](CheckResult::Answer answer, std::string note) {
            check.answer = answer;
            check.note = std::move(note);
        };
        if (isExplained(none) && noise_.average > maxAverageNoise)
            conclude(NotChecked, "rounding alone changes it too much for a comparison");
        else if (isExplained(none))
            conclude(Same, noise_.peak > 0 ? "no more than rounding does to the original" : "");
        else if (areFewIllConditioned && isExplained(illConditioned_))
            conclude(Same, "a few elements are ill-conditioned");
        else
            conclude(Differs, describeErrors());
    }

    std::string describeErrors() const {
        if (!isNumeric(want_.type))
            return "";
        const auto& errors = errors_.elements;
        if (const auto lost = std::ranges::count_if(errors, [](double error) { return std::isinf(error); }))
            return formatted("NaN or infinity on one side only, in {} of {} elements", lost, errors.size());
        return formatted("in {} of {} elements",
                         std::ranges::count_if(errors, [this](double error) { return std::abs(error) > allowed_; }),
                         errors.size());
    }

    const Tensor& want_;
    const JudgingRules& rules_;
    double allowed_ = 0;
    ElementErrors errors_;
    std::vector<bool> illConditioned_;
    ErrorLevel noise_;
};

void measureNoise(const RunPair& pair, const Feed& feed, int noiseRun, std::vector<OutputJudge>& judges) {
    const auto isAnyUnexplained = [&] { return std::ranges::any_of(judges, &OutputJudge::isUnexplained); };
    const auto recordNoise = [&](const Outputs& outputs) {
        for (auto [own, output] : std::views::zip(judges, outputs))
            own.recordNoise(output);
    };
    const Feed nearby = perturbed(feed, noiseRun);
    if (nearby != feed) {
        const Outputs want = pair.first(nearby);
        recordNoise(want);
        if (isAnyUnexplained())
            for (auto [own, a, b] : std::views::zip(judges, want, pair.second(nearby)))
                own.recordRerun(a, b);
    }
    if (pair.firstPerturbed && (nearby == feed || isAnyUnexplained()))
        recordNoise(pair.firstPerturbed(nearby, noiseRun));
}

} // namespace

Feed perturbed(const Feed& feed, int noiseRun) {
    Random random(noiseRun);
    Feed nearby = feed;
    for (TensorPtr& tensor : nearby | std::views::values)
        if (isFloating(tensor->type) && tensor->count() > 0)
            tensor = random.perturbed(*tensor,
                                      std::max(1e-6 * (1 << ((noiseRun - 1) / 2)), 2 * unitRoundoffOf(tensor->type)));
    return nearby;
}

std::vector<CheckResult> judge(const RunPair& pair, const Feed& feed, const Outputs& want, const JudgingRules& rules) {
    std::vector<OutputJudge> judges;
    for (const auto& [a, b, coarsest] : std::views::zip(want, pair.second(feed), rules.coarsest))
        judges.emplace_back(a, b, coarsest, rules);
    for (const std::size_t output : rules.knownToDiffer)
        judges.at(output).isKnownToDiffer = true;
    for (int noiseRun = 1; noiseRun <= (rules.isQuantised ? 2 : 1) * noiseRuns; ++noiseRun)
        if (std::ranges::any_of(judges, &OutputJudge::isUnexplained) || (noiseRun == 1 && rules.wantsNoise))
            try {
                measureNoise(pair, feed, noiseRun, judges);
            } catch (const Refusal&) {
                continue; // the perturbed floats determined a size
            }
    return judges | std::views::transform(&OutputJudge::check) | std::ranges::to<std::vector>();
}

} // namespace fuselens
