// The definitions of fused activations, norms, matrix products and convolutions.
#include "core/base/error.h"
#include "core/model/operators/definitions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fuselens::definitions {
namespace {

using enum ElementType;

ValueId expandedGelu(Formula& f, ValueId x, bool isTanh) {
    const auto cubic = [&] { return f("Add", {x, f("Mul", {f("Mul", {f("Mul", {x, x}), x}), 0.044715})}); };
    const ValueId gate = isTanh ? f("Tanh", {f("Mul", {cubic(), std::sqrt(2 / std::numbers::pi)})})
                                : f("Erf", {f("Div", {x, std::numbers::sqrt2})});
    return f("Mul", {f("Mul", {x, 0.5}), f("Add", {gate, 1.})});
}

struct Normed {
    ValueId result;
    ValueId mean;
    ValueId inverseDeviation;
};

/// A layer norm, or an RMS norm unless it `centres`. As in the kernels, 16-bit types get their statistics in float32.
Normed expandedNorm(Formula& f, ValueId x, ValueId gamma, bool centres, std::int64_t axis, float epsilon) {
    const Attribute axes{
        "axes", Integers(std::from_range,
                         std::views::iota(std::clamp(axis < 0 ? axis : axis - f.rank(x), -Facts::rankLimit, -1Z), 0Z))};
    const ValueId wide = f.cast(x, f.facts(x).type == Float64 ? Float64 : Float32);
    const ValueId mean = centres ? f("ReduceMean", {wide}, {}, {axes}) : ValueId();
    const ValueId centred = centres ? f("Sub", {wide, mean}) : wide;
    const ValueId deviation = f("Sqrt", {f("Add", {f("ReduceMean", {f("Pow", {centred, 2.})}, {}, {axes}), epsilon})});
    return {f("Mul", {f.cast(f("Div", {centred, deviation}), f.facts(gamma).type), gamma}), mean,
            f("Reciprocal", {deviation})};
}

ValueId transposedOperand(Formula& f, ValueId x, bool transposesBatch, bool transposesMatrix) {
    if ((!transposesBatch && !transposesMatrix) || f.rank(x) < 2)
        return x;
    Integers order(std::from_range, std::views::iota(0Z, f.rank(x)));
    if (transposesBatch)
        std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (transposesMatrix)
        std::swap(order.back(), order.end()[-2]);
    return f.transpose(x, order);
}

ValueId scaledProduct(Formula& f, const std::vector<Formula::Term>& operands, ValueId scaleOfA, ValueId scaleOfB) {
    return f("Mul", {f.cast(f("MatMulInteger", operands), f.facts(scaleOfB).type), f("Mul", {scaleOfA, scaleOfB})});
}

/// Unpacks rows of bytes into rows of `bits`-bit numbers, low bits first.
ValueId unpacked(Formula& f, ValueId bytes, std::int64_t rows, std::int64_t bits) {
    const ValueId wide = f.cast(f.reshape(bytes, {rows, -1, 1}), Int32);
    std::vector<double> units;
    for (std::int64_t shift = 0; shift < 8; shift += bits)
        units.push_back(1 << shift);
    const ValueId shifted = f("Div", {wide, f.constant(Tensor::of(Int32, {std::ssize(units)}, units))});
    return f.reshape(f("Mod", {shifted, static_cast<double>(1 << bits)}), {rows, -1});
}

/// Dequantizes a packed matrix that has a scale, and perhaps a zero point, for each block of a row.
ValueId dequantized(Formula& f, ValueId codes, ValueId scales, ValueId zeros, std::int64_t rows, std::int64_t width) {
    const std::int64_t bits = f.node.integer("bits", 4);
    const std::int64_t block = f.node.integer("block_size", 0);
    if (block < 1 || (bits != 2 && bits != 4 && bits != 8))
        throw Error("its blocks are of an unusual kind");
    const std::int64_t blocks = (width + block - 1) / block;
    const ElementType type = f.facts(scales).type;
    const auto inBlocks = [&](ValueId x) { return f.reshape(f.cast(x, type), {rows, blocks, -1}); };
    Formula::Term zero = static_cast<double>(1 << (bits - 1));
    if (zeros)
        zero = inBlocks(f.facts(zeros).type == UInt8 ? f.slice(unpacked(f, zeros, rows, bits), 1, 0, blocks) : zeros);
    const ValueId scaled = f("Mul", {f("Sub", {inBlocks(unpacked(f, codes, rows, bits)), zero}), inBlocks(scales)});
    return f.slice(f.reshape(scaled, {rows, -1}), 1, 0, width);
}

} // namespace

ValueId geluOf(Formula& f, ValueId x, bool isTanh) {
    if (f.node.opset < 20)
        return expandedGelu(f, x, isTanh);
    return f("Gelu", {x}, {{"approximate", isTanh ? "tanh" : "none"}});
}

Definition gelu(Formula& f) {
    return f.giving({expandedGelu(f, f.required(0), f.node.text("approximate", "") == "tanh")});
}

Definition biasGelu(Formula& f) {
    return f.giving({geluOf(f, f.plus(f.required(0), f.in(1)))});
}

Definition fastGelu(Formula& f) {
    return f.giving({geluOf(f, f.plus(f.required(0), f.in(1)), true)});
}

Definition quickGelu(Formula& f) {
    const ValueId x = f.required(0);
    const double alpha = f.node.real("alpha", 1.702F);
    return f.giving({f("Mul", {x, f("Sigmoid", {alpha == 1 ? x : f("Mul", {x, alpha})})})});
}

Definition biasAdd(Formula& f) {
    return f.giving({f.plus(f.plus(f.required(0), f.in(1)), f.in(2))});
}

Definition log1pOrExpm1(Formula& f) {
    const ValueId x = f.cast(f.required(0), ElementType::Float64);
    const ValueId y = f.node.is("Log1p") ? f("Log", {f("Add", {x, 1.})}) : f("Sub", {f("Exp", {x}), 1.});
    return f.giving({f.cast(f("Where", {f("Less", {f("Abs", {x}), 1e-8}), x, y}), f.facts(f.in(0)).type)});
}

Definition trilu(Formula& f) {
    const ValueId x = f.required(0);
    const ValueId rows = f.plus(f.unsqueeze(f.countTo(f.length(x, -2)), {1}), f.in(1));
    const ValueId columns = f.countTo(f.length(x, -1));
    const ValueId isCut = f(f.node.integer("upper", 1) != 0 ? "Less" : "Greater", {columns, rows});
    // ONNX Runtime has no Where for booleans.
    return f.giving(
        {f.facts(x).type == ElementType::Bool ? f("And", {x, f("Not", {isCut})}) : f("Where", {isCut, 0., x})});
}

ValueId layerNormOf(Formula& f, ValueId x, ValueId gamma, ValueId beta, float epsilon) {
    if (f.node.opset < 17)
        return f.plus(expandedNorm(f, x, gamma, true, -1, epsilon).result, beta);
    return f("LayerNormalization", {x, gamma, beta}, {{"epsilon", epsilon}});
}

Definition layerNorm(Formula& f) {
    const Normed normed =
        expandedNorm(f, f.required(0), f.required(1), true, f.node.integer("axis", -1), f.node.real("epsilon", 1e-5F));
    return f.giving(
        {f.plus(normed.result, f.in(2)), f.cast(normed.mean, Float32), f.cast(normed.inverseDeviation, Float32)});
}

Definition rmsNorm(Formula& f) {
    const Normed normed =
        expandedNorm(f, f.required(0), f.required(1), false, f.node.integer("axis", -1), f.node.real("epsilon", 1e-5F));
    return f.giving({normed.result, f.cast(normed.inverseDeviation, Float32)});
}

Definition skipLayerNorm(Formula& f) {
    const ValueId sum = f.plus(f.plus(f.required(0), f.in(4)), f.in(1));
    return f.giving({layerNormOf(f, sum, f.required(2), f.in(3), f.node.real("epsilon", 1e-12F)), {}, {}, sum});
}

Definition skipRmsNorm(Formula& f) {
    const ValueId sum = f.plus(f.plus(f.required(0), f.in(3)), f.in(1));
    return f.giving(
        {expandedNorm(f, sum, f.required(2), false, -1, f.node.real("epsilon", 1e-12F)).result, {}, {}, sum});
}

Definition embedLayerNorm(Formula& f) {
    const ValueId ids = f.required(0);
    const ValueId positions = f.in(8) ? f.in(8) : f.countTo(f.length(ids, 1));
    ValueId sum = f("Add", {f("Gather", {f.required(2), ids}), f("Gather", {f.required(3), positions})});
    if (f.in(1) && f.in(4))
        sum = f("Add", {sum, f("Gather", {f.in(4), f.in(1)})});
    const ValueId ones = f.in(7) ? f.cast(f("Equal", {f.in(7), 1.}), Int32) : f("Mul", {ids, 0.});
    return f.giving({layerNormOf(f, sum, f.required(5), f.in(6), f.node.real("epsilon", 1e-12F)),
                     f("ReduceSum", {ones}, {{"keepdims", 0}}, {{"axes", Integers{1}}}), sum});
}

Definition fusedMatMul(Formula& f) {
    const auto isSet = [&](const char* name) { return f.node.integer(name, 0) != 0; };
    const ValueId product = f("MatMul", {transposedOperand(f, f.required(0), isSet("transBatchA"), isSet("transA")),
                                         transposedOperand(f, f.required(1), isSet("transBatchB"), isSet("transB"))});
    const double alpha = f.node.real("alpha", 1);
    return f.giving({alpha == 1 ? product : f("Mul", {product, alpha})});
}

/// FusedConv and FusedGemm.
Definition withActivation(Formula& f) {
    std::vector<Attribute> own = f.node.attributes;
    std::erase_if(own, [](const Attribute& attribute) { return attribute.name.starts_with("activation"); });
    const ValueId layer = f.plus(f(f.node.op.substr(5), {f.required(0), f.required(1), f.in(2)}, own), f.in(3));
    const auto* activation = f.node.find<std::string>("activation");
    if (!activation)
        return f.giving({layer});
    constexpr std::array known{"Clip",    "Elu",      "HardSigmoid", "LeakyRelu", "Relu",           "Selu",
                               "Sigmoid", "Softplus", "Softsign",    "Tanh",      "ThresholdedRelu"};
    if (!std::ranges::contains(known, *activation))
        throw Error("its activation {} is not a standard operator", quote(*activation));
    const auto* listed = f.node.find<std::vector<float>>("activation_params");
    if (*activation == "Clip" && listed && listed->size() == 2)
        return f.giving({f("Clip", {layer, listed->front(), listed->back()})});
    std::vector<Attribute> settings;
    for (const auto [index, name] : std::views::enumerate(std::array<std::string, 3>{"alpha", "beta", "gamma"}))
        if (const auto* named = f.node.find<float>("activation_" + name);
            named || (listed && index < std::ssize(*listed)))
            settings.emplace_back(name, named ? *named : (*listed)[index]);
    return f.giving({f(*activation, {layer}, settings)});
}

Definition nhwcConv(Formula& f) {
    const Integers first{0, 3, 1, 2};
    const ValueId layer =
        f("Conv", {f.transpose(f.required(0), first), f.transpose(f.required(1), first), f.in(2)}, f.node.attributes);
    return f.giving({f.transpose(layer, {0, 2, 3, 1})});
}

Definition dynamicQuantizeMatMul(Formula& f) {
    const auto a =
        f.add({.op = "DynamicQuantizeLinear", .inputs = {f.required(0)}, .opset = std::max(f.node.opset, 11)}, 3);
    return f.giving({f.plus(scaledProduct(f, {a[0], f.required(1), a[2], f.in(3)}, a[1], f.required(2)), f.in(4))});
}

Definition matMulIntegerToFloat(Formula& f) {
    const ValueId product =
        scaledProduct(f, {f.required(0), f.required(1), f.in(4), f.in(5)}, f.required(2), f.required(3));
    return f.giving({f.plus(product, f.in(6))});
}

Definition matMulNBits(Formula& f) {
    if (f.in(4))
        throw Error("its blocks are reordered");
    const ValueId weights =
        dequantized(f, f.required(1), f.required(2), f.in(3), f.node.integer("N", 0), f.node.integer("K", 0));
    return f.giving({f.plus(f("MatMul", {f.required(0), f.transpose(weights, {1, 0})}), f.in(5))});
}

Definition gatherBlockQuantized(Formula& f) {
    const ValueId codes = f.required(0);
    const std::int64_t width = f.size(codes, -1) * 8 / std::max(f.node.integer("bits", 4), 1Z);
    if (f.facts(codes).type != UInt8 || f.rank(codes) != 2 || f.node.integer("gather_axis", 0) != 0 ||
        f.node.integer("quantize_axis", 1) == 0 || width % std::max(f.node.integer("block_size", 0), 1Z) != 0)
        throw Error("its table is not one of bytes, with whole blocks along each row");
    return f.giving(
        {f("Gather", {dequantized(f, codes, f.required(2), f.in(3), f.size(codes, 0), width), f.required(1)})});
}

Definition mixtureOfExperts(Formula& f) {
    if (f.node.text("activation_type", "") != "swiglu" || f.node.integer("swiglu_fusion", 0) != 1 || f.in(6) ||
        f.node.find<float>("swiglu_limit") || f.node.integer("use_sparse_mixer", 0) != 0)
        throw Error("its experts are no plain SwiGLU with interleaved weights, or it has a sparse mixer");
    const ValueId x = f.required(0);
    const std::int64_t width = f.size(x, -1);
    if (f.size(f.required(2), 2) != width)
        throw Error("its weights are transposed");
    const ValueId probabilities = f("Softmax", {f.required(1)}, {{"axis", 1}});
    const std::vector<ValueId> top = f.add({.op = "TopK",
                                            .inputs = {probabilities, f.ints({f.node.integer("k", 1)})},
                                            .opset = std::max(f.node.opset, 11)},
                                           2);
    const auto sum = [&](ValueId terms) { return f("ReduceSum", {terms}, {}, {{"axes", Integers{1}}}); };
    const ValueId shares =
        f.node.integer("normalize_routing_weights", 0) != 0 ? f("Div", {top[0], sum(top[0])}) : top[0];
    // Each value from here on is tokens × choices × width × 1.
    const auto layer = [&](std::size_t weights, ValueId columns) {
        const ValueId product = f("MatMul", {f("Gather", {f.required(weights), top[1]}), columns});
        return f.in(weights + 1) ? f.plus(product, f.unsqueeze(f("Gather", {f.in(weights + 1), top[1]}), {3}))
                                 : product;
    };
    const ValueId both = layer(2, f.reshape(x, {-1, 1, width, 1}));
    const auto everyOther = [&](std::int64_t start) {
        return f("Slice", {both, f.ints({start}), f.ints({INT64_MAX}), f.ints({2}), f.ints({2})});
    };
    const ValueId gate = everyOther(0);
    const ValueId opened = f("Mul", {gate, f("Sigmoid", {f("Mul", {gate, f.node.real("activation_alpha", 1)})})});
    const ValueId hidden = f("Mul", {opened, f("Add", {everyOther(1), f.node.real("activation_beta", 0)})});
    const ValueId mixed = sum(f("Mul", {layer(4, hidden), f.unsqueeze(shares, {2, 3})}));
    return f.giving({f("Reshape", {mixed, f("Shape", {x})})});
}

} // namespace fuselens::definitions
