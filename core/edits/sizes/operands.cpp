// The part of SizeRepairer for operands that depend on a size: numbers computed from it, such as the divisor of a mean,
// and tensors that must have the size of another input, such as a mask or a folded class token.
#include "core/edits/sizes/size_repair.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

/// An input whose `axis` must equal the batch axis of the node's first input.
struct BatchedInput {
    std::string_view op;
    std::size_t input;
    std::size_t axis;
    std::size_t axisOfFirst;
    bool mayBeOne = false;
};
constexpr auto batchedInputs = std::to_array<BatchedInput>({{"LSTM", 4, 0, 1},
                                                            {"LSTM", 5, 1, 1},
                                                            {"LSTM", 6, 1, 1},
                                                            {"GRU", 4, 0, 1},
                                                            {"GRU", 5, 1, 1},
                                                            {"RNN", 4, 0, 1},
                                                            {"RNN", 5, 1, 1},
                                                            {"GatherElements", 1, 0, 0},
                                                            {"RotaryEmbedding", 1, 0, 0},
                                                            {"RotaryEmbedding", 2, 0, 0},
                                                            {"RotaryEmbedding", 3, 0, 0},
                                                            {"EmbedLayerNormalization", 1, 0, 0},
                                                            {"EmbedLayerNormalization", 7, 0, 0},
                                                            {"MultiHeadAttention", 1, 0, 0},
                                                            {"MultiHeadAttention", 2, 0, 0},
                                                            {"MultiHeadAttention", 4, 0, 0},
                                                            {"MultiHeadAttention", 5, 0, 0, true},
                                                            {"GroupQueryAttention", 5, 0, 0},
                                                            {"SkipLayerNormalization", 1, 0, 0},
                                                            {"SkipSimplifiedLayerNormalization", 1, 0, 0}});

/// Whether all slices of a value along an axis, counted from the end, are known to be the same.
bool isUniform(const Model& model, ValueId id, std::int64_t back, int depth = 8) {
    const Facts& facts = model[id].facts;
    if (facts.fill || (facts.shape && (facts.rank() < back || facts.shape->end()[-back] == 1)))
        return true;
    if (const TensorPtr data = facts.constant; data && data->isReadable() && data->count() > 0) {
        const std::string bytes = data->bytes();
        const std::size_t run = bytes.size() / elementCount({data->dims.begin(), data->dims.end() - back}).value();
        const std::size_t slice = run / data->dims.end()[-back];
        return std::ranges::all_of(std::views::iota(0UZ, bytes.size() / run), [&](std::size_t at) {
            return bytes.compare(at * run, run - slice, bytes, at * run + slice, run - slice) == 0;
        });
    }
    const Node* node = depth > 0 ? model.producerOf(id) : nullptr;
    const auto isInputUniform = [&](ValueId input) { return !input || isUniform(model, input, back, depth - 1); };
    if (node && node->is("Gather") && node->integer("axis", 0) == 0 && model[node->input(0)].facts.rank() == 2 &&
        back > 1)
        return isUniform(model, node->input(1), back - 1, depth - 1);
    return node && (node->is("Expand") || node->is("Tile") ? isInputUniform(node->input(0))
                                                           : model.operatorOf(*node).has(trait::elementwise) &&
                                                                 std::ranges::all_of(node->inputs, isInputUniform));
}

/// A function of a size n: (n - less)^power, perhaps times n.
struct SizeFunction {
    const char* text;
    double less = 0;
    double power = 1;
    bool timesSize = false;

    double at(double size) const { return std::pow(size - less, power) * (timesSize ? size : 1); }

    /// Emits nodes that compute the function at run time.
    ValueId at(Formula& f, ValueId size, bool isNegated) const {
        ValueId x = less == 0 ? size : f("Sub", {size, less});
        x = power == 1 ? x : f("Pow", {x, power});
        x = timesSize ? f("Mul", {x, size}) : x;
        return isNegated ? f("Neg", {x}) : x;
    }
};
constexpr auto sizeFunctions = std::to_array<SizeFunction>({{"n"},
                                                            {"1/n", 0, -1},
                                                            {"√n", 0, 0.5},
                                                            {"1/√n", 0, -0.5},
                                                            {"n − 1", 1},
                                                            {"1/(n − 1)", 1, -1},
                                                            {"n/(n − 1)", 1, -1, true}});

struct Derivation {
    ElementCount count;
    SizeFunction form;
};

bool isZeroOrUnit(double number) {
    return number == 0 || std::abs(number) == 1;
}

std::optional<Derivation> derivationOf(double number, ElementType type, const std::vector<ElementCount>& counts) {
    // The factors 2 and 0.5 occur everywhere, so they count as derived from a size only after a reduction.
    const bool isUsual = std::abs(number) == 2 || std::abs(number) == 0.5;
    for (const SizeFunction& form : sizeFunctions)
        for (const ElementCount& count : counts)
            if (const double derived = form.at(static_cast<double>(count.old));
                !isZeroOrUnit(number) && (count.isReduced || (!isUsual && count.old > 2)) &&
                (isFloating(type) || form.power == 1) && std::isfinite(derived) &&
                std::abs(std::abs(number) - derived) <= std::max(1e-5, 2 * unitRoundoffOf(type)) * derived)
                return Derivation{count, form};
    return {};
}

/// The elements of a short constant, or the one number that fills a longer one. Empty for any other value.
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

void SizeRepairer::derivedConstants() {
    const std::vector<ElementCount> counts = counts_.candidatesFor(node_);
    // Arithmetic on shapes reads the real sizes, and an exponent is no size.
    if (counts.empty() || node_.inputs.size() < 2 || now_[node_.output(0)].facts.elements || node_.is("Pow"))
        return;
    for (std::size_t input = 0; input < node_.inputs.size(); ++input) {
        const Facts facts = f_.in(input) ? f_.facts(f_.in(input)) : Facts();
        const std::vector<double> numbers = numbersOfConstant(facts);
        const auto derive = [&](double number) { return derivationOf(number, facts.type, counts); };
        const auto candidate = std::ranges::find_if_not(numbers, isZeroOrUnit);
        if (candidate == numbers.end() ||
            !std::ranges::all_of(numbers, [&](double number) { return isZeroOrUnit(number) || derive(number); }))
            continue;
        const auto [count, form] = *derive(*candidate);
        const std::string finding = formatted(
            "has a constant of {:.4g}, which may be {} for the n = {} of {} of {}", *candidate, form.text, count.old,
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

/// Repeats an input along `axis` to match the dynamic axis of the `reference` input. With `broadcasts`, an input that
/// is the same all along the axis is cut to size 1 instead.
void SizeRepairer::align(std::size_t input, std::size_t axis, std::size_t reference, std::size_t referenceAxis,
                         bool broadcasts) {
    const Shape own = newShape(input);
    if (axis >= own.size() || !isDynamic(reference, referenceAxis) || !own[axis].value() ||
        own[axis] != oldShape(reference)[referenceAxis])
        return;
    std::int64_t each = 1;
    if (!isUniform(now_, node_.input(input), std::ssize(own) - axis)) {
        each = dynamicAxes_.sizePerSample(own[axis], newShape(reference)[referenceAxis]).value_or(0);
        if (each < 1 || (each == 1 && f_.facts(f_.in(input)).constant))
            return;
        isGuess_ |= own[axis] != each;
    }
    ValueId& place = step_.inputs[input];
    if (own[axis] != each)
        place = f_.slice(place, axis, 0, each);
    if (broadcasts && each == 1)
        return;
    std::vector<Formula::Term> times(own.size(), f_.ints({1}));
    const ValueId length = f_.length(f_.in(reference), referenceAxis);
    times[axis] = each == 1 ? length : f_("Div", {length, f_.ints({each})});
    place = f_(each == 1 ? "Expand" : "Tile", {place, f_.concat(times, 0)});
}

/// Our fusion gives ONNX Runtime's RotaryEmbedding tables with one row for each token of the batch, and the positions
/// 0, 1, 2 and so on. This computes those positions from the new sizes.
bool SizeRepairer::renumberRotaryPositions() {
    const Shape x = newShape(0);
    if (node_.fullOp() != "com.microsoft.RotaryEmbedding" || x.size() < 3 || !isDynamic(2, 0) ||
        newShape(2).front() != x.front() * x.end()[-2])
        return false;
    const ValueId sizes = f_.concat({f_.length(f_.in(0), 0), f_.length(f_.in(0), -2)}, 0);
    step_.inputs[1] = f_("Reshape", {f_.countTo(f_.length(f_.in(2), 0)), sizes});
    return isGuess_ = true;
}

void SizeRepairer::alignOperands() {
    std::map<std::int64_t, std::pair<std::size_t, std::size_t>> references;
    const auto rankOf = [&](std::size_t input) { return std::ssize(newShape(input)); };
    for (std::size_t input = 0; input < node_.inputs.size(); ++input)
        for (std::int64_t axis = 0; axis < rankOf(input); ++axis)
            if (isDynamic(input, axis))
                references.try_emplace(axis - rankOf(input), input, axis);
    if (const std::int64_t joined = node_.integer("axis", 0); node_.is("Concat"))
        references.erase(joined < 0 ? joined : joined - rankOf(0));
    if (node_.is("MatMul"))
        references.erase(references.lower_bound(-2), references.end());
    for (const auto& [back, reference] : references)
        for (std::size_t input = 0; input < node_.inputs.size(); ++input)
            if (rankOf(input) + back >= 0)
                align(input, rankOf(input) + back, reference.first, reference.second, !node_.is("Concat"));
}

void SizeRepairer::alignBatchedInputs() {
    for (const BatchedInput& batched : batchedInputs) {
        // ONNX Runtime's RotaryEmbedding orders tables and positions unlike the standard's. A table has no batch axis.
        const bool isTable =
            node_.op == "RotaryEmbedding" && node_.input(3) && batched.input != (node_.domain.empty() ? 3UZ : 1UZ);
        if (node_.op != batched.op || isTable ||
            (node_.op == "RotaryEmbedding" && newShape(batched.input).size() < 2) ||
            (node_.op.starts_with("Skip") && newShape(1).size() != newShape(0).size()))
            continue;
        align(batched.input, batched.axis, 0, batched.axisOfFirst, batched.mayBeOne);
        align(0, batched.axisOfFirst, batched.input, batched.axis, false);
    }
}

} // namespace fuselens
