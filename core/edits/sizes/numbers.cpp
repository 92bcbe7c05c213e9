// The part of SizeRepairer for arithmetic with a constant that may have been computed from a size, such as the divisor
// of a mean, or the width that boxes are scaled by.
#include "core/edits/sizes/size_repair.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

/// A function of a size n: (n - less)^power, perhaps times n.
struct FormOfSize {
    const char* text;
    double less = 0;
    double power = 1;
    bool timesSize = false;

    double at(double size) const { return std::pow(size - less, power) * (timesSize ? size : 1); }

    /// The same at run time.
    ValueId at(Formula& f, ValueId size, bool isNegated) const {
        ValueId x = less == 0 ? size : f("Sub", {size, less});
        x = power == 1 ? x : f("Pow", {x, power});
        x = timesSize ? f("Mul", {x, size}) : x;
        return isNegated ? f("Neg", {x}) : x;
    }
};
constexpr auto formsOfSize = std::to_array<FormOfSize>({{"n"},
                                                        {"1/n", 0, -1},
                                                        {"√n", 0, 0.5},
                                                        {"1/√n", 0, -0.5},
                                                        {"n − 1", 1},
                                                        {"1/(n − 1)", 1, -1},
                                                        {"n/(n − 1)", 1, -1, true}});

struct Derivation {
    ElementCount count;
    FormOfSize form;
};

bool isCommonplace(double number) {
    return number == 0 || std::abs(number) == 1;
}

std::optional<Derivation> derivationOf(double number, ElementType type, const std::vector<ElementCount>& counts) {
    // Halving and doubling are everywhere, and count only right after a sum of two.
    const bool isUsual = std::abs(number) == 2 || std::abs(number) == 0.5;
    for (const FormOfSize& form : formsOfSize)
        for (const ElementCount& count : counts)
            if (const double derived = form.at(static_cast<double>(count.old));
                !isCommonplace(number) && (count.isReduced || (!isUsual && count.old > 2)) &&
                (isFloating(type) || form.power == 1) && std::isfinite(derived) &&
                std::abs(std::abs(number) - derived) <= std::max(1e-5, 2 * roundingOf(type)) * derived)
                return Derivation{count, form};
    return {};
}

/// Those of a short list, or the one that all elements of a longer constant are. Empty for any other value.
std::vector<double> numbersOfConstant(const Facts& facts) {
    constexpr std::int64_t mostListed = 8;
    constexpr std::int64_t mostRead = 1 << 16;
    const TensorPtr data = facts.tensor();
    if (!data || !data->isReadable() || data->count() > mostRead)
        return facts.fill ? std::vector{*facts.fill} : std::vector<double>();
    std::vector<double> numbers = data->numbers();
    if (data->count() > mostListed)
        numbers.resize(std::ranges::count(numbers, numbers.front()) == data->count() ? 1 : 0);
    return numbers;
}

} // namespace

void SizeRepairer::numbers() {
    const std::vector<ElementCount> counts = counts_.inViewOf(node_);
    // Arithmetic on shapes reads the real sizes, and an exponent is no size.
    if (counts.empty() || node_.inputs.size() < 2 || now_[node_.output(0)].facts.elements || node_.is("Pow"))
        return;
    for (std::size_t input = 0; input < node_.inputs.size(); ++input) {
        const Facts facts = f_.in(input) ? f_.facts(f_.in(input)) : Facts();
        const std::vector<double> numbers = numbersOfConstant(facts);
        const auto derive = [&](double number) { return derivationOf(number, facts.type, counts); };
        const auto telling = std::ranges::find_if_not(numbers, isCommonplace);
        if (telling == numbers.end() ||
            !std::ranges::all_of(numbers, [&](double number) { return isCommonplace(number) || derive(number); }))
            continue;
        const auto [count, form] = *derive(*telling);
        const std::string finding = formatted(
            "has a constant of {:.4g}, which may be {} for the n = {} of {} of {}", *telling, form.text, count.old,
            count.firstAxis == count.lastAxis ? formatted("axis {}", count.firstAxis)
                                              : formatted("axes {} to {}", count.firstAxis, count.lastAxis),
            quote(now_[count.holder].name));
        const bool isListed = facts.sizes().and_then(elementCount) == std::ssize(numbers);
        if (ask(finding, isListed ? Effects{{Meaning::Follow, "it is computed from the new n"}} : Effects()) ==
            Meaning::Keep)
            return;
        const ElementType exact = isFloating(facts.type) && bitsOf(facts.type) < 32 ? ElementType::Float32 : facts.type;
        const auto atRunTime = [&](double number) -> Formula::Term {
            const auto own = derive(number);
            return own ? own->form.at(f_, f_.cast(countAtRunTime(own->count), exact), number < 0)
                       : f_.constant(Tensor::of(exact, {1}, {number}));
        };
        const std::vector<Formula::Term> entries(std::from_range, numbers | std::views::transform(atRunTime));
        const ValueId all = entries.size() == 1 ? std::get<ValueId>(entries.front()) : f_.concat(entries, 0);
        step_.inputs[input] = f_.cast(f_.reshape(all, *facts.sizes()), facts.type);
    }
}

} // namespace fuselens
