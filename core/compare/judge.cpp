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

constexpr int mostDraws = 6;
/// How many times its noise the worst element, and the average one, may be off.
constexpr double peakMargin = 8;
constexpr double averageMargin = 4;
/// With more noise than this in the average element, agreement shows nothing.
constexpr double deafening = 0.1;

bool areAlike(const Tensor& a, const Tensor& b) {
    return a.type == b.type && a.dims == b.dims;
}

struct Spread {
    double peak = 0;
    double average = 0;

    static Spread of(const std::vector<double>& errors, const std::vector<bool>& excused) {
        Spread spread;
        for (std::size_t i = 0; i < errors.size(); ++i)
            if (!excused[i]) {
                spread.peak = std::max(spread.peak, std::abs(errors[i]));
                spread.average += errors[i] * errors[i];
            }
        spread.average = std::sqrt(spread.average / static_cast<double>(std::max(errors.size(), 1UZ)));
        return spread;
    }
};

/// The evidence on one output.
class Case {
public:
    Case(const Tensor& want, const Tensor& got, std::optional<ElementType> coarsest, const JudgingRules& rules)
        : want_(want), rules_(rules) {
        const auto describe = [](const Tensor& t) {
            return nameOf(t.type) + " " + shapeText(Shape(std::from_range, t.dims));
        };
        if (!coarsest) {
            check = {NotChecked};
        } else if (!areAlike(want, got)) {
            check = {Differs, 0, formatted("{} became {}", describe(want), describe(got))};
        } else if (want.type == ElementType::Unknown) {
            check = {NotChecked, 0, "it is a sequence, a map or an optional, which cannot be compared"};
        } else if (want.bytes() == got.bytes()) {
            check = {.answer = Same, .relativeError = 0, .cosine = 1};
        } else {
            allowed_ = rules.tolerance.value_or(isFloating(want.type) ? toleranceFor(*coarsest) : 0);
            errors_ = errorsBetween(want, got);
            erratic_.resize(errors_.elements.size());
            const auto [cosine, relativeError] = Closeness::of(want, got, rules.mayOverflow);
            check = {.error = errors_.largest, .relativeError = relativeError, .cosine = cosine};
            decide();
        }
    }

    CheckResult check;
    bool isKnownToDiffer = false;

    /// Another result of the first computation, which only rounding sets apart.
    void recordNoise(const Tensor& again) {
        if (!areAlike(want_, again)) {
            if (isOpen())
                check = {NotChecked, 0, "rounding alone changes its shape"};
            return;
        }
        if (!isNumeric(want_.type))
            return;
        const ElementErrors errors = errorsBetween(want_, again);
        check.noise = std::max(check.noise.value_or(0), errors.largest);
        if (!isOpen() || erratic_.empty())
            return;
        const auto flips = errors.elements | std::views::transform([](double gap) { return std::isinf(gap); });
        const Spread noise = Spread::of(errors.elements, {std::from_range, flips});
        noise_ = {std::max(noise_.peak, noise.peak), std::max(noise_.average, noise.average)};
        decide();
    }

    /// Both results for inputs that only rounding sets apart. A fault stays as it is then. A value on a threshold, or
    /// a row of almost equal values in a norm, does not.
    void hearAgain(const Tensor& want, const Tensor& got) {
        if (!isOpen() || !areAlike(want, got))
            return;
        const ElementErrors errors = errorsBetween(want, got);
        if (Spread::of(errors.elements, std::vector<bool>(errors.elements.size())).peak <= allowed_) {
            const auto [cosine, relativeError] = Closeness::of(want, got, rules_.mayOverflow);
            check = {Same, errors.largest, "", relativeError, cosine, check.noise};
        } else if (areAlike(want_, want) && !erratic_.empty()) {
            for (std::size_t i = 0; i < erratic_.size(); ++i)
                if (const double before = errors_.elements[i], now = errors.elements[i];
                    std::abs(before) > allowed_ && now != before &&
                    (std::isinf(before) || std::abs(now - before) > std::abs(before) / 2))
                    erratic_[i] = true;
            decide();
        }
    }

    bool isOpen() const { return check.answer == Differs && !rules_.tolerance && !isKnownToDiffer; }

private:
    ElementErrors errorsBetween(const Tensor& want, const Tensor& got) const {
        ElementErrors errors = ElementErrors::between(want, got, rules_.tolerance.has_value());
        if (rules_.mayOverflow && isFloating(want.type))
            for (auto [gap, number] : std::views::zip(errors.elements, want.numbers()))
                gap = std::isfinite(number) ? gap : 0;
        return errors;
    }

    void decide() {
        const std::size_t count = erratic_.size();
        const std::vector<bool> none(count);
        const bool areFewErratic = std::cmp_less_equal(50 * std::ranges::count(erratic_, true), count);
        const auto isExplained = [&](const std::vector<bool>& excused) {
            const Spread spread = Spread::of(errors_.elements, excused);
            return spread.peak <= allowed_ + peakMargin * noise_.peak &&
                   spread.average <= allowed_ + averageMargin * noise_.average;
        };
        const auto conclude = [&](CheckResult::Answer answer, std::string note) {
            check.answer = answer;
            check.note = std::move(note);
        };
        if (isExplained(none) && noise_.average > deafening)
            conclude(NotChecked, "rounding alone changes it too much for a comparison");
        else if (isExplained(none))
            conclude(Same, noise_.peak > 0 ? "no more than rounding does to the original" : "");
        else if (areFewErratic && isExplained(erratic_))
            conclude(Same, "a few elements are ill-conditioned");
        else
            conclude(Differs, finding());
    }

    std::string finding() const {
        if (!isNumeric(want_.type))
            return "";
        const auto& errors = errors_.elements;
        if (const auto lost = std::ranges::count_if(errors, [](double gap) { return std::isinf(gap); }))
            return formatted("NaN or infinity on one side only, in {} of {} elements", lost, errors.size());
        return formatted("in {} of {} elements",
                         std::ranges::count_if(errors, [this](double gap) { return std::abs(gap) > allowed_; }),
                         errors.size());
    }

    const Tensor& want_;
    const JudgingRules& rules_;
    double allowed_ = 0;
    ElementErrors errors_;
    std::vector<bool> erratic_;
    Spread noise_;
};

void drawAgain(const RunPair& pair, const Feed& feed, int draw, std::vector<Case>& cases) {
    const auto isAnyOpen = [&] { return std::ranges::any_of(cases, &Case::isOpen); };
    const auto recordNoise = [&](const Outputs& outputs) {
        for (auto [own, output] : std::views::zip(cases, outputs))
            own.recordNoise(output);
    };
    const Feed near = shaken(feed, draw);
    if (near != feed) {
        const Outputs want = pair.first(near);
        recordNoise(want);
        if (isAnyOpen())
            for (auto [own, a, b] : std::views::zip(cases, want, pair.second(near)))
                own.hearAgain(a, b);
    }
    if (pair.firstOtherwise && (near == feed || isAnyOpen()))
        recordNoise(pair.firstOtherwise(near, draw));
}

} // namespace

Feed shaken(const Feed& feed, int draw) {
    Random random(draw);
    Feed near = feed;
    for (TensorPtr& tensor : near | std::views::values)
        if (isFloating(tensor->type))
            tensor = random.shaken(*tensor, std::max(1e-6 * (1 << ((draw - 1) / 2)), 2 * roundingOf(tensor->type)));
    return near;
}

std::vector<CheckResult> judge(const RunPair& pair, const Feed& feed, const Outputs& want, const JudgingRules& rules) {
    std::vector<Case> cases;
    for (const auto& [a, b, coarsest] : std::views::zip(want, pair.second(feed), rules.coarsest))
        cases.emplace_back(a, b, coarsest, rules);
    for (const std::size_t output : rules.knownToDiffer)
        cases.at(output).isKnownToDiffer = true;
    for (int draw = 1; draw <= (rules.isQuantised ? 2 : 1) * mostDraws; ++draw)
        if (std::ranges::any_of(cases, &Case::isOpen) || (draw == 1 && rules.wantsNoise))
            try {
                drawAgain(pair, feed, draw, cases);
            } catch (const Refusal&) {
                continue; // a size came from the floats
            }
    return cases | std::views::transform(&Case::check) | std::ranges::to<std::vector>();
}

} // namespace fuselens
