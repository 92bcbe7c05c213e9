// Operators that only move elements work on bytes, and arithmetic is done in doubles.
#include "core/model/operators/evaluation.h"

#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <ranges>
#include <utility>

namespace fuselens {
namespace {

using Inputs = std::vector<TensorPtr>;
/// Gives the result's bytes. Empty if the node cannot be computed.
using Computation = std::function<std::string()>;
using Arithmetic = double (*)(double, double);

Integers stridesOf(const Integers& dims) {
    Integers strides(dims.size());
    std::exclusive_scan(dims.rbegin(), dims.rend(), strides.rbegin(), 1Z, std::multiplies());
    return strides;
}

std::string strided(const Tensor& tensor, const Integers& dims, const Integers& strides, std::int64_t offset = 0) {
    const std::size_t width = bitsOf(tensor.type) / 8;
    const std::string from = tensor.bytes();
    std::string to(elementCount(dims).value() * width, '\0');
    Integers index(dims.size());
    for (std::size_t done = 0; done < to.size(); done += width) {
        std::memcpy(&to[done], &from[offset * width], width);
        for (std::size_t axis = dims.size(); axis-- > 0;) {
            offset += strides[axis];
            if (++index[axis] < dims[axis])
                break;
            offset -= strides[axis] * std::exchange(index[axis], 0);
        }
    }
    return to;
}

bool broadcastsTo(const Tensor& tensor, const Integers& dims) {
    return tensor.dims.size() <= dims.size() &&
           std::ranges::all_of(std::views::zip(tensor.dims | std::views::reverse, dims | std::views::reverse),
                               [](auto sizes) { return get<0>(sizes) == 1 || get<0>(sizes) == get<1>(sizes); });
}

Tensor broadcastTo(const Tensor& tensor, const Integers& dims) {
    Integers strides(dims.size() - tensor.dims.size());
    for (const auto [size, stride] : std::views::zip(tensor.dims, stridesOf(tensor.dims)))
        strides.push_back(size == 1 ? 0 : stride);
    return {tensor.type, dims, strided(tensor, dims, strides)};
}

Computation transposeOf(const Node& node, const TensorPtr& x, const Integers& dims) {
    Integers strides = stridesOf(x->dims);
    if (const auto* permutation = node.find<Integers>("perm"))
        strides = *permutation | std::views::transform([&](std::int64_t axis) { return strides.at(axis); }) |
                  std::ranges::to<Integers>();
    else
        std::ranges::reverse(strides);
    return [=] { return strided(*x, dims, strides); };
}

Computation sliceOf(const std::map<std::size_t, Stride>& taken, const TensorPtr& x, const Integers& dims) {
    Integers strides = stridesOf(x->dims);
    std::int64_t offset = 0;
    for (const auto& [axis, stride] : taken) {
        if (stride.count != dims[axis])
            return {};
        offset += stride.first * strides[axis];
        strides[axis] *= stride.count > 1 ? stride.step : 0;
    }
    return [=] { return strided(*x, dims, strides, offset); };
}

Computation concatOf(const Inputs& parts, const Integers& dims, std::size_t axis) {
    return [=] {
        const std::int64_t rows = elementCount({dims.begin(), dims.begin() + axis}).value();
        const auto pieces = parts | std::views::transform([](const TensorPtr& part) { return part->bytes(); }) |
                            std::ranges::to<std::vector>();
        std::string bytes;
        for (std::int64_t row = 0; row < rows; ++row)
            for (const std::string& piece : pieces)
                bytes.append(piece, row * piece.size() / rows, piece.size() / rows);
        return bytes;
    };
}

Computation gatherOf(const TensorPtr& x, Integers picks, std::size_t axis) {
    for (std::int64_t& pick : picks)
        pick = shapes::axisIndex(pick, x->dims[axis]);
    return [=] {
        const std::string from = x->bytes();
        const std::size_t piece = stridesOf(x->dims)[axis] * bitsOf(x->type) / 8;
        std::string bytes;
        for (std::size_t row = 0; row < from.size(); row += piece * x->dims[axis])
            for (const std::int64_t pick : picks)
                bytes.append(from, row + pick * piece, piece);
        return bytes;
    };
}

Computation whereOf(const Inputs& inputs, const Integers& dims) {
    return [=] {
        const std::size_t width = bitsOf(inputs[1]->type) / 8;
        const std::string chosen = broadcastTo(*inputs[1], dims).bytes();
        std::string bytes = broadcastTo(*inputs[2], dims).bytes();
        for (const auto [i, condition] : std::views::enumerate(broadcastTo(*inputs[0], dims).bytes()))
            if (condition != 0)
                std::memcpy(&bytes[i * width], &chosen[i * width], width);
        return bytes;
    };
}

Arithmetic formulaOf(const std::string& op, ElementType result) {
    // clang-format off
    static const std::map<std::string_view, Arithmetic> exact{
        {"Add", [](double a, double b) { return a + b; }},
        {"Sub", [](double a, double b) { return a - b; }},
        {"Mul", [](double a, double b) { return a * b; }},
        {"Neg", [](double a, double) { return -a; }},
        {"Abs", [](double a, double) { return std::abs(a); }},
        {"Min", [](double a, double b) { return a < b || std::isnan(a) ? a : b; }},
        {"Max", [](double a, double b) { return a > b || std::isnan(a) ? a : b; }},
        {"Not", [](double a, double) -> double { return a == 0; }},
        {"And", [](double a, double b) -> double { return a != 0 && b != 0; }},
        {"Or", [](double a, double b) -> double { return a != 0 || b != 0; }},
        {"Equal", [](double a, double b) -> double { return a == b; }},
        {"Less", [](double a, double b) -> double { return a < b; }},
        {"LessOrEqual", [](double a, double b) -> double { return a <= b; }},
        {"Greater", [](double a, double b) -> double { return a > b; }},
        {"GreaterOrEqual", [](double a, double b) -> double { return a >= b; }},
    };
    static const std::map<std::string_view, Arithmetic> floating{
        {"Div", [](double a, double b) { return a / b; }},
        {"Pow", [](double a, double b) { return std::pow(a, b); }},
        {"Reciprocal", [](double a, double) { return 1 / a; }},
        {"Sqrt", [](double a, double) { return std::sqrt(a); }},
        {"Floor", [](double a, double) { return std::floor(a); }},
        {"Ceil", [](double a, double) { return std::ceil(a); }},
        {"Exp", [](double a, double) { return std::exp(a); }},
        {"Sin", [](double a, double) { return std::sin(a); }},
        {"Cos", [](double a, double) { return std::cos(a); }},
        {"Cast", [](double a, double) { return a; }},
    };
    // clang-format on
    if (op == "Cast" && result == ElementType::Bool)
        return [](double a, double) -> double { return a != 0; };
    if (floating.contains(op) && isFloating(result))
        return floating.at(op);
    const bool holdsAnyResult = isFloating(result) || result == ElementType::Int64 || result == ElementType::Bool;
    return exact.contains(op) && holdsAnyResult ? exact.at(op) : nullptr;
}

/// Whether a product of two such numbers fits a double.
bool isExactAsDouble(const TensorPtr& tensor) {
    return isFloating(tensor->type) || bitsOf(tensor->type) <= 16 ||
           (tensor->count() <= 1 << 16 &&
            std::ranges::all_of(tensor->numbers(), [](double number) { return std::abs(number) < 1 << 26; }));
}

bool mayLeaveRange(const Node& node, ElementType type) {
    return type == ElementType::Float16 && !node.is("Cast");
}

Computation arithmeticOf(const Node& node, Arithmetic formula, const Inputs& inputs, ElementType type,
                         const Integers& dims) {
    const auto exact = [=] {
        std::vector<double> numbers = broadcastTo(*inputs.front(), dims).numbers();
        std::ranges::transform(numbers, inputs.size() > 1 ? broadcastTo(*inputs.back(), dims).numbers() : numbers,
                               numbers.begin(), formula);
        return numbers;
    };
    if (mayLeaveRange(node, type) && !keepsRange(type, exact()))
        return {};
    return [=] { return Tensor::of(type, dims, exact())->bytes(); };
}

Computation computationOf(const Operator& op, const Node& node, const std::vector<const Facts*>& facts,
                          const Inputs& inputs, const Facts& result) {
    const Integers dims = *result.sizes();
    const TensorPtr& x = inputs.at(0);
    const auto axis = [&](std::size_t rank) { return shapes::axisIndex(node.integer("axis", 0), rank); };
    if (result.fill && result.type != ElementType::Int64)
        return [=] { return broadcastTo(*Tensor::of(result.type, {}, {*result.fill}), dims).bytes(); };
    if (op.has(trait::keepsOrder) && x->count() == elementCount(dims))
        return [=] { return x->bytes(); };
    if (node.op == "Transpose" && x->count() == elementCount(dims))
        return transposeOf(node, x, dims);
    if (const auto taken = node.op == "Slice" ? stridesOfSlice(node, facts) : std::nullopt)
        return sliceOf(*taken, x, dims);
    if (node.op == "Gather")
        return gatherOf(x, inputs.at(1)->integers(), axis(x->dims.size()));
    if (node.op == "Expand" && broadcastsTo(*x, dims))
        return [=] { return broadcastTo(*x, dims).bytes(); };
    if (node.op == "Concat" && std::ranges::fold_left(inputs | std::views::transform(&Tensor::byteCount), 0Z,
                                                      std::plus()) == Tensor{result.type, dims}.byteCount())
        return concatOf(inputs, dims, axis(dims.size()));
    if (node.op == "Range" && result.type == ElementType::Int64 && facts.at(2)->number() == 1)
        return [=] {
            return Tensor::of(
                       {std::from_range, std::views::iota(x->integers().front()) | std::views::take(dims.front())})
                ->bytes();
        };
    if (!std::ranges::all_of(inputs, [&](const TensorPtr& input) { return broadcastsTo(*input, dims); }))
        return {};
    if (node.op == "Where" && inputs.size() == 3 && x->type == ElementType::Bool && inputs[1]->type == inputs[2]->type)
        return whereOf(inputs, dims);
    const Arithmetic formula = formulaOf(node.op, result.type);
    return formula && inputs.size() <= 2 && std::ranges::all_of(inputs, isExactAsDouble)
               ? arithmeticOf(node, formula, inputs, result.type, dims)
               : Computation();
}

/// The absolute values of a constant's elements, raised to `power`. Any other input counts as 1.
std::vector<double> magnitudesOf(const Facts* input, double power) {
    std::vector<double> numbers = input && input->tensor() ? input->tensor()->numbers() : std::vector{1.0};
    for (double& number : numbers)
        number = std::pow(std::abs(number), power);
    return numbers;
}

} // namespace

bool keepsRange(ElementType type, const std::vector<double>& numbers) {
    double peak = 0;
    for (const double number : numbers)
        peak = std::isfinite(number) ? std::max(peak, std::abs(number)) : peak;
    if (peak > 1e-4 && peak < 6e4 && isFloating(type) && bitsOf(type) >= 16) // the usual case, which needs no trial
        return true;
    return std::abs(Tensor::of(type, {}, {peak})->numbers().front() - peak) <= peak / 100;
}

bool isSafeToFold(const Node& node, ElementType type, const std::vector<double>& exactResult) {
    return !mayLeaveRange(node, type) || keepsRange(type, exactResult);
}

bool mayOverflow(const Node& node, const std::vector<const Facts*>& inputs, ElementType type) {
    const bool multiplies = node.op.ends_with("Prod");
    const bool isQuadratic = node.is("Mul") || node.is("MatMul") || node.is("Gemm") || node.is("Einsum");
    const bool squares = node.is("ReduceSumSquare") || node.is("ReduceL2");
    const bool sums = node.op.ends_with("Sum") || node.is("ReduceMean") || node.is("ReduceL1") || squares ||
                      (isQuadratic && !node.is("Mul"));
    const bool isCast = node.op.starts_with("Cast") && !inputs.empty() && inputs[0] && isFloating(inputs[0]->type);
    if (isFloating(type) || type == ElementType::Bool ||
        !(multiplies || isQuadratic || sums || isCast || node.is("Pow") || node.is("Add") || node.is("Sub")))
        return false;
    const std::size_t operands =
        node.op.starts_with("Reduce") || node.op.starts_with("Cum") || isCast ? 1 : inputs.size();
    double bound = isQuadratic ? 1 : 0;
    for (const auto [index, input] : std::views::enumerate(inputs) | std::views::take(operands)) {
        const std::vector<double> terms = magnitudesOf(input, squares ? 2 : 1);
        double size = std::ranges::fold_left(terms, 0.0, std::ranges::max);
        if (multiplies)
            size =
                std::ranges::fold_left(terms, 1.0, [](double all, double term) { return all * std::max(term, 1.0); });
        else if (sums && index == 0)
            size = std::ranges::fold_left(terms, 0.0, std::plus());
        if (node.is("Pow") && index == 1)
            bound = std::pow(bound, size);
        else
            bound = isQuadratic ? bound * std::max(size, 1.0) : bound + size;
    }
    return !(bound < std::exp2(bitsOf(type) - (nameOf(type).starts_with('u') ? 0 : 1)));
}

TensorPtr evaluate(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs, const Facts& result) {
    const auto count = result.sizes().and_then(elementCount);
    if (!node.domain.empty() || node.opset < 7 || node.hasReferences() || !isNumeric(result.type) ||
        count.value_or(0) == 0)
        return nullptr;
    Inputs tensors;
    for (const Facts* input : inputs)
        if (input && (!tensors.emplace_back(input->tensor()) || !tensors.back()->isReadable()))
            return nullptr;
    try {
        Computation computation = computationOf(op, node, inputs, tensors, result);
        return computation ? Tensor::computed(result.type, *result.sizes(), tensors, std::move(computation)) : nullptr;
    } catch (const std::out_of_range&) {
        return nullptr; // the node is malformed
    }
}

} // namespace fuselens
