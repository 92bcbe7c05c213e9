// The entries of elementwise operators. Their shape rules also fold small constants and shape tensors.
#include "core/model/operators/definitions.h"
#include "core/model/operators/evaluation.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace fuselens::shapes {
namespace {

std::optional<std::vector<double>> smallNumbers(const Facts& facts) {
    if (const auto integers = facts.integers())
        return std::vector<double>(integers->begin(), integers->end());
    if (facts.constant && isFloating(facts.type) && facts.constant->count() <= Facts::elementLimit &&
        facts.constant->isReadable())
        return facts.constant->numbers();
    return {};
}

/// Applies `function` to the elements of all inputs, each of which has one element or as many as the result.
template <typename T, typename Function>
std::optional<std::vector<T>> mapElements(Call& call, auto elementsOf, Function function) {
    const auto count = call.out().sizes().and_then(elementCount);
    if (!count || *count > Facts::elementLimit)
        return {};
    std::vector<std::vector<T>> rows(*count);
    for (std::size_t input = 0; input < call.inputs.size(); ++input) {
        const std::optional<std::vector<T>> elements = std::invoke(elementsOf, call.in(input));
        if (!elements || (elements->size() != 1 && elements->size() != rows.size()))
            return {};
        for (std::size_t i = 0; i < rows.size(); ++i)
            rows[i].push_back((*elements)[i % elements->size()]);
    }
    return rows | std::views::transform(function) | std::ranges::to<std::vector<T>>();
}

template <typename Function>
void foldFloats(Call& call, Function function) {
    if (!isFloating(call.out().type))
        return;
    if (const auto numbers = mapElements<double>(call, smallNumbers, function);
        numbers && isSafeToFold(call.node, call.out().type, *numbers))
        call.out().constant = Tensor::of(call.out().type, *call.out().sizes(), *numbers);
}

template <typename Function>
void foldIntegers(Call& call, Function function) {
    if (isShapeType(call.out().type))
        call.out().elements = mapElements<Dim>(call, &Facts::elements, function);
}

void broadcastInputs(Call& call) {
    call.out().shape.emplace();
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
        const Facts& input = call.in(i);
        if (call.out().type == ElementType::Unknown)
            call.out().type = input.type;
        if (input.shape && call.out().shape)
            call.out().shape = broadcastShapes(*call.out().shape, *input.shape);
        else
            call.out().shape.reset();
    }
}

template <typename Operation>
void arithmetic(Call& call) {
    broadcastInputs(call);
    const auto apply = [](const auto& x) { return Operation()(x.at(0), x.at(1)); };
    foldFloats(call, apply);
    foldIntegers(call, apply);
}

void multiply(Call& call) {
    arithmetic<std::multiplies<>>(call);
    // PyTorch writes a product without an addend as one with "0 times an empty tensor" added.
    const auto a = call.in(0).uniform();
    const auto b = call.in(1).uniform();
    if (a && b && (a == 0 || b == 0) && *a * *b == 0)
        call.out().fill = 0;
}

/// Windowed attention pads by a remainder, so it matters to know that the remainder is not negative.
void modulo(Call& call) {
    broadcastInputs(call);
    const bool hasSignOfDivisor = call.node.integer("fmod", 0) == 0;
    foldIntegers(call, [&](const std::vector<Dim>& x) -> Dim {
        const Dim& dividend = x.at(0);
        const Dim& divisor = x.at(1);
        if (!divisor.isAtLeast(1) || !(hasSignOfDivisor || dividend.isAtLeast(0)))
            return Dim::unknownInteger();
        if (dividend.value() && divisor.value()) {
            const std::int64_t rest = *dividend.value() % *divisor.value();
            return rest < 0 ? rest + *divisor.value() : rest;
        }
        return dividend.followsFromSizes() && divisor.followsFromSizes() ? Dim::sizeFrom("mod", x)
                                                                         : Dim::unknownInteger().withLowerBound(0);
    });
}

void predicate(Call& call) {
    broadcastInputs(call);
    call.out().type = ElementType::Bool;
}

void equal(Call& call) {
    predicate(call);
    foldIntegers(call, [](const std::vector<Dim>& x) -> Dim {
        if (const auto difference = (x.at(0) - x.at(1)).value())
            return *difference == 0 ? 1 : 0;
        // Exporters compare sizes with -1. A comparison with 0 stays unknown, since a cache does start empty.
        const auto differ = [](const Dim& a, const Dim& b) { return a.isAtLeast(0) && b.value() && *b.value() < 0; };
        return differ(x[0], x[1]) || differ(x[1], x[0]) ? 0 : Dim::unknownInteger();
    });
}

void where(Call& call) {
    broadcastInputs(call);
    call.out().type = call.in(call.in(1).type == ElementType::Unknown ? 2 : 1).type;
    foldIntegers(call, [](const std::vector<Dim>& x) {
        return x.at(0).value() ? x.at(x[0] == 0 ? 2 : 1) : Dim::unknownInteger();
    });
}

void power(Call& call) {
    broadcastInputs(call);
    call.out().type = call.in(0).type;
    foldFloats(call, [](const std::vector<double>& x) { return std::pow(x.at(0), x.at(1)); });
}

void cast(Call& call) {
    const Facts& input = call.in(0);
    const auto type = static_cast<ElementType>(call.node.integer("to", 0));
    if (type == input.type) {
        call.out() = input;
        return;
    }
    call.out() = {
        .type = type, .shape = input.shape, .fill = input.fill == 0 && isNumeric(type) ? input.fill : std::nullopt};
    foldFloats(call, [](const std::vector<double>& x) { return x.at(0); });
    if (type == ElementType::Bool || !isShapeType(type))
        return;
    // Sizes are assumed to fit a smaller type. Any other integer may wrap around.
    const bool narrows = bitsOf(type) < bitsOf(input.type);
    foldIntegers(call, [&](const std::vector<Dim>& x) {
        return narrows && !x.at(0).followsFromSizes() ? Dim::unknownInteger() : x.at(0);
    });
    if (const auto numbers = isFloating(input.type) ? smallNumbers(input) : std::nullopt) {
        call.out().elements.emplace();
        for (const double number : *numbers)
            call.out().elements->push_back(std::abs(number) < INT32_MAX ? Dim(static_cast<std::int64_t>(number))
                                                                        : Dim::unknownInteger());
    }
}

void negate(Call& call) {
    likeInput(call);
    foldFloats(call, [](const std::vector<double>& x) { return -x.at(0); });
    foldIntegers(call, [](const std::vector<Dim>& x) { return x.at(0) * -1; });
}

void squareRoot(Call& call) {
    likeInput(call);
    foldFloats(call, [](const std::vector<double>& x) { return std::sqrt(x.at(0)); });
}

void reciprocal(Call& call) {
    likeInput(call);
    foldFloats(call, [](const std::vector<double>& x) { return 1 / x.at(0); });
}

const BuiltIn<Operator> elementwiseOperators([] {
    using namespace trait;
    constexpr Traits uniform = elementwise | hasOneType;
    std::vector<Operator> all{
        {"Identity", [](Call& call) { call.out() = call.in(0); }, uniform | copiesElements},
        {"Add", arithmetic<std::plus<>>, uniform | commutative},
        {"Sub", arithmetic<std::minus<>>, uniform},
        {"Mul", multiply, uniform | commutative},
        {"Div", arithmetic<std::divides<>>, uniform},
        {"Mod", modulo, elementwise},
        {"Pow", power, elementwise | keepsType},
        {"Neg", negate, uniform},
        {"Sqrt", squareRoot, uniform},
        {"Reciprocal", reciprocal, uniform},
        {"Erf", likeInput, uniform},
        {"Tanh", likeInput, uniform},
        {"Gelu", likeInput, elementwise, 20, {}, definitions::gelu},
        {"Max", broadcastInputs, elementwise | commutative, 8},
        {"Cast", cast, elementwise},
        {"Equal", equal, elementwise | commutative},
        {"Less", predicate, elementwise, 9},
        {"IsNaN", predicate, elementwise, 9},
        {"Where", where, elementwise, 9},
    };
    for (const char* op : {"Min", "Sum", "Mean"})
        all.push_back({op, broadcastInputs, elementwise | commutative});
    for (const char* op : {"And", "Or", "Xor"})
        all.push_back({op, predicate, elementwise | commutative});
    for (const char* op : {"LessOrEqual", "Greater", "GreaterOrEqual"})
        all.push_back({op, predicate, elementwise});
    for (const char* op : {"Abs", "Clip", "Cos", "Exp", "Log", "Not", "Relu", "Sigmoid", "Sin"})
        all.push_back({op, likeInput, elementwise});
    for (const char* op : {"Acos",  "Asin",        "Atan",     "Ceil",      "Celu",  "Cosh",           "Elu",
                           "Floor", "HardSigmoid", "IsInf",    "LeakyRelu", "PRelu", "Round",          "Selu",
                           "Sign",  "Sinh",        "Softplus", "Softsign",  "Tan",   "ThresholdedRelu"})
        all.push_back({.name = op, .traits = elementwise});
    for (const char* op : {"Log1p", "Expm1"})
        all.push_back({.name = op, .traits = elementwise, .opset = 29, .definition = definitions::log1pOrExpm1});
    all.push_back({.name = "HardSwish", .traits = elementwise, .opset = 14});
    all.push_back({.name = "Mish", .traits = elementwise, .opset = 18});
    return all;
});

} // namespace
} // namespace fuselens::shapes
