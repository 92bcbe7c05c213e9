// The proof is interval arithmetic, from the scores back to constants, integers and the one product.
//
// Example: MatMul(q, k) + Where(keep, 0, lowest) lies between the lowest float and the largest product, so it is
// finite. Adding a second such mask gives twice the lowest float, which is -∞.
#include "core/fuse/match/finite_scores.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

namespace fuselens {
namespace {

struct FiniteRange {
    double least = 0;
    double most = 0;
};

/// Nothing stands for a value that may be infinite or NaN.
using MaybeFinite = std::optional<FiniteRange>;

/// The range of a function that takes its extremes where both arguments take theirs.
MaybeFinite atCorners(const MaybeFinite& a, const MaybeFinite& b, const auto& function) {
    if (!a || !b)
        return {};
    const auto [least, most] = std::minmax({function(a->least, b->least), function(a->least, b->most),
                                            function(a->most, b->least), function(a->most, b->most)});
    return FiniteRange{least, most};
}

MaybeFinite eitherRange(const MaybeFinite& a, const MaybeFinite& b) {
    return a && b ? MaybeFinite({std::min(a->least, b->least), std::max(a->most, b->most)}) : std::nullopt;
}

double largestFinite(ElementType type) {
    if (type == ElementType::Float16)
        return 65504;
    return type == ElementType::BFloat16 ? 0x1.fep127 : std::numeric_limits<float>::max();
}

MaybeFinite rangeOfTable(const Tensor& table) {
    constexpr std::int64_t largest = 1 << 22;
    if (!table.isReadable() || table.count() == 0 || table.count() > largest)
        return {};
    const std::vector<double> numbers = table.numbers();
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
        return {};
    return FiniteRange{std::ranges::min(numbers), std::ranges::max(numbers)};
}

class RangeFinder {
public:
    explicit RangeFinder(const Model& model) : model_(model) {}

    MaybeFinite of(ValueId id) {
        if (!id || --stepsLeft_ < 0)
            return {};
        const MaybeFinite range = unlimited(id);
        const double limit = largestFinite(model_[id].facts.type);
        return range && range->least >= -limit && range->most <= limit ? range : std::nullopt;
    }

private:
    MaybeFinite unlimited(ValueId id) {
        const Facts& facts = model_[id].facts;
        if (const auto number = facts.uniform())
            return FiniteRange{*number, *number};
        if (facts.type == ElementType::Bool)
            return FiniteRange{0, 1};
        if (facts.type == ElementType::Int32 || facts.type == ElementType::Int64)
            return FiniteRange{-0x1p63, 0x1p63};
        if (!isFloating(facts.type))
            return {};
        if (facts.constant)
            return rangeOfTable(*facts.constant);
        const Node* node = model_.producerOf(id);
        if (!node || !node->domain.empty() || node->hasReferences() || node->output(0) != id)
            return {};
        if (!node->is("MatMul") && !node->is("Einsum"))
            return computed(*node);
        const double moderate = facts.type == ElementType::Float16 ? 1e4 : 1e15;
        return std::exchange(hasProduct_, true) ? MaybeFinite() : FiniteRange{-moderate, moderate};
    }

    MaybeFinite computed(const Node& node) {
        const auto in = [&](std::size_t index) { return of(node.input(index)); };
        if (node.is("Cast") || model_.operatorOf(node).has(trait::movesElements))
            return in(0);
        if (node.is("Where"))
            return eitherRange(in(1), in(2));
        if (node.is("Trilu"))
            return eitherRange(in(0), FiniteRange());
        if (node.is("ScatterND") && node.text("reduction", "none") == "none")
            return eitherRange(in(0), in(2));
        if (node.is("Tanh"))
            return in(0) ? MaybeFinite({-1, 1}) : std::nullopt;
        if (node.inputs.size() != 2)
            return {};
        if (node.is("Concat") || node.is("Min") || node.is("Max"))
            return eitherRange(in(0), in(1));
        if (node.is("Add"))
            return atCorners(in(0), in(1), std::plus());
        if (node.is("Sub"))
            return atCorners(in(0), in(1), std::minus());
        if (node.is("Mul"))
            return atCorners(in(0), in(1), std::multiplies());
        const MaybeFinite divisor = node.is("Div") ? in(1) : std::nullopt;
        return divisor && divisor->least > 0 ? atCorners(in(0), divisor, std::divides()) : std::nullopt;
    }

    const Model& model_;
    /// This also bounds the recursion.
    int stepsLeft_ = 128;
    bool hasProduct_ = false;
};

} // namespace

bool areFiniteScores(const Model& model, ValueId scores) {
    return RangeFinder(model).of(scores).has_value();
}

} // namespace fuselens
