#include "core/base/error.h"
#include "core/model/operators/definitions.h"

#include <algorithm>

namespace fuselens::definitions {
namespace {

using enum ElementType;

ValueId turnedOperand(Formula& f, ValueId x, bool turnsBatch, bool turnsMatrix) {
    if ((!turnsBatch && !turnsMatrix) || f.rank(x) < 2)
        return x;
    Integers order(std::from_range, std::views::iota(0Z, f.rank(x)));
    if (turnsBatch)
        std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (turnsMatrix)
        std::swap(order.back(), order.end()[-2]);
    return f.transpose(x, order);
}

ValueId scaledProduct(Formula& f, const std::vector<Formula::Term>& operands, ValueId scaleOfA, ValueId scaleOfB) {
    return f("Mul", {f.cast(f("MatMulInteger", operands), f.facts(scaleOfB).type), f("Mul", {scaleOfA, scaleOfB})});
}

/// Rows of bytes as rows of the numbers in them, the one in the low bits first.
ValueId unpacked(Formula& f, ValueId bytes, std::int64_t rows, std::int64_t bits) {
    const ValueId wide = f.cast(f.reshape(bytes, {rows, -1, 1}), Int32);
    std::vector<double> units;
    for (std::int64_t shift = 0; shift < 8; shift += bits)
        units.push_back(1 << shift);
    const ValueId shifted = f("Div", {wide, f.constant(Tensor::of(Int32, {std::ssize(units)}, units))});
    return f.reshape(f("Mod", {shifted, static_cast<double>(1 << bits)}), {rows, -1});
}

/// The matrix that codes of so many bits stand for, with a scale and perhaps a zero point for each block of a row.
ValueId restored(Formula& f, ValueId codes, ValueId scales, ValueId zeros, std::int64_t rows, std::int64_t width) {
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

Definition fusedMatMul(Formula& f) {
    const auto isSet = [&](const char* name) { return f.node.integer(name, 0) != 0; };
    const ValueId product = f("MatMul", {turnedOperand(f, f.required(0), isSet("transBatchA"), isSet("transA")),
                                         turnedOperand(f, f.required(1), isSet("transBatchB"), isSet("transB"))});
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
        restored(f, f.required(1), f.required(2), f.in(3), f.node.integer("N", 0), f.node.integer("K", 0));
    return f.giving({f.plus(f("MatMul", {f.required(0), f.transpose(weights, {1, 0})}), f.in(5))});
}

Definition gatherBlockQuantized(Formula& f) {
    const ValueId codes = f.required(0);
    const std::int64_t width = f.size(codes, -1) * 8 / std::max(f.node.integer("bits", 4), 1Z);
    if (f.facts(codes).type != UInt8 || f.rank(codes) != 2 || f.node.integer("gather_axis", 0) != 0 ||
        f.node.integer("quantize_axis", 1) == 0 || width % std::max(f.node.integer("block_size", 0), 1Z) != 0)
        throw Error("its table is not one of bytes, with whole blocks along each row");
    return f.giving(
        {f("Gather", {restored(f, codes, f.required(2), f.in(3), f.size(codes, 0), width), f.required(1)})});
}

} // namespace fuselens::definitions
