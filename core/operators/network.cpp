// The layers of neural networks, and the fused operators that libonnx does not know.
#include "core/base/error.h"
#include "core/operators/definitions.h"
#include "core/operators/flops.h"
#include "core/operators/shape_rules.h"

#include <algorithm>
#include <ranges>

namespace fuselens::shapes {
namespace {

void matMul(Call& call) {
    call.out().type = call.in(call.in(0).type == ElementType::Unknown ? 1 : 0).type;
    const auto& a = call.in(0).shape;
    const auto& b = call.in(1).shape;
    if (!a || !b)
        return;
    const auto batchOf = [](const Shape& shape) {
        return Shape(shape.begin(), shape.end() - std::min(2Z, std::ssize(shape)));
    };
    Shape& shape = call.out().shape.emplace(broadcastShapes(batchOf(*a), batchOf(*b)));
    if (a->size() > 1)
        shape.push_back((*a)[a->size() - 2]);
    if (b->size() > 1)
        shape.push_back(b->back());
}

void gemm(Call& call) {
    const auto size = [&](std::size_t input, bool second) {
        return call.in(input).shape ? call.in(input).shape->at(second ? 1 : 0) : Dim::unknownSize();
    };
    call.out() = {.type = call.in(1).type,
                  .shape = Shape{size(0, call.node.integer("transA", 0)), size(1, !call.node.integer("transB", 0))}};
}

void reduce(Call& call) {
    const auto& input = call.in(0).shape;
    const auto axes = call.axes();
    const bool keeps = call.node.integer("keepdims", 1) != 0;
    call.out().type = call.in(0).type;
    if (!input || (!axes && !keeps))
        return;
    if (!axes) {
        call.out().shape = *input | std::views::transform([](const Dim& size) {
            return Dim::unknownSize(size.least().value_or(0));
        }) | std::ranges::to<Shape>();
        return;
    }
    const bool doesNothing = axes->empty() && call.node.integer("noop_with_empty_axes", 0) != 0;
    if (doesNothing && mayBeEmpty(*input))
        return; // ONNX Runtime reduces an empty tensor all the same
    if (std::ranges::contains(*input, 0) && std::ranges::any_of(*axes, [](std::int64_t axis) { return axis < 0; }))
        return; // and there it passes over negative axes
    std::vector<bool> reduced(input->size(), axes->empty() && !doesNothing);
    for (const std::int64_t axis : *axes)
        reduced[axisIndex(axis, input->size())] = true;
    Shape& shape = call.out().shape.emplace();
    for (std::size_t axis = 0; axis < input->size(); ++axis)
        if (keeps || !reduced[axis])
            shape.push_back(reduced[axis] ? 1 : (*input)[axis]);
    if (call.node.op == "ReduceProd" && call.in(0).elements && input->size() == 1 && reduced[0])
        call.out().elements = Shape{product(*call.in(0).elements)};
}

void skipNorm(Call& call) {
    likeInput(call);
    if (call.outputs.size() > 3)
        call.outputs[3] = call.out();
}

void simplifiedNorm(Call& call) {
    call.out() = {.type = call.in(1).type, .shape = call.in(0).shape};
}

/// For Q of rank 3 or 4, and V of either.
void attention(Call& call) {
    likeInput(call);
    auto& shape = call.out().shape;
    const auto& values = call.in(2).shape;
    if (!shape || !values || shape->size() < 3 || values->size() < 3) {
        shape.reset();
        return;
    }
    const Dim heads = call.node.integer("num_heads", call.node.integer("q_num_heads", 1));
    const Dim size = values->size() == 4
                         ? values->back()
                         : values->back() / (call.node.domain.empty() ? call.node.integer("kv_num_heads", 1) : heads);
    shape->back() = shape->size() == 4 ? size : heads * size;
}

/// With its present keys and values, which are the past ones and those of rank 3.
template <std::size_t pastInput>
void cachedAttention(Call& call) {
    attention(call);
    for (std::size_t index = 1; index <= 2 && index < call.outputs.size(); ++index)
        if (const Facts& past = call.in(pastInput + index - 1); past.rank() == 4 && call.in(index).rank() == 3) {
            call.outputs[index] = {past.type, past.shape};
            // A GroupQueryAttention may also write into a longer past.
            (*call.outputs[index].shape)[2] =
                pastInput == 3 ? Dim::unknownSize(1) : (*past.shape)[2] + (*call.in(index).shape)[1];
        }
}

void groupQueryAttention(Call& call) {
    cachedAttention<3>(call);
    call.out() = {call.in(0).type, call.has(1) ? call.in(0).shape : std::nullopt};
}

void embedLayerNorm(Call& call) {
    call.out().type = call.in(2).type;
    if (call.in(0).shape && call.in(2).shape)
        call.out().shape = Shape{call.in(0).shape->at(0), call.in(0).shape->at(1), call.in(2).shape->at(1)};
    if (call.outputs.size() > 1 && call.in(0).shape)
        call.outputs[1] = {ElementType::Int32, Shape{call.in(0).shape->at(0)}};
    if (call.outputs.size() > 2)
        call.outputs[2] = call.out();
}

void matMulNBits(Call& call) {
    likeInput(call);
    if (auto& shape = call.out().shape)
        shape->at(shape->size() - 1) = call.node.integer("N", -1);
}

void gatherBlockQuantized(Call& call) {
    call.out().type = call.in(2).type;
    const auto& table = call.in(0).shape;
    if (!table || table->size() != 2 || !call.in(1).shape || call.node.integer("gather_axis", 0) != 0)
        return;
    // Bytes hold two codes of four bits each.
    const bool isPacked = call.in(0).type == ElementType::UInt8 && call.node.integer("bits", 4) == 4;
    call.out().shape.emplace(*call.in(1).shape).push_back(table->back() * (isPacked ? 2 : 1));
}

void byDefinition(Call& call) try {
    Formula formula(Operators::builtIn(), call.node, call.inputs);
    const Definition definition = Operators::builtIn()->of(call.node).definition(formula);
    for (const auto [output, place] : std::views::zip(call.outputs, definition.outputs))
        output = {formula.facts(place).type, formula.facts(place).shape};
} catch (const Error&) {
    return; // it is of a form that the definition does not cover
}

const BuiltIn<Operator> networkOperators([] {
    using namespace trait;
    std::vector<Operator> all{
        {.name = "MatMul", .shapeRule = matMul, .traits = hasOneType, .flops = flops::matMul},
        {.name = "Gemm", .shapeRule = gemm, .flops = flops::matMul},
        {.name = "Einsum", .shapeRule = einsum, .flops = flops::einsum},
        {"ReduceMean", reduce, keepsType | reduces | reducesInSteps},
        {"ReduceL2", reduce, reduces},
        {"Softmax", likeInput, worksAlongAxis},
        {.name = "LogSoftmax", .traits = worksAlongAxis},
        {.name = "LayerNormalization", .shapeRule = likeInput, .opset = 17, .definition = definitions::layerNorm},
        {.name = "RMSNormalization", .shapeRule = simplifiedNorm, .opset = 23, .definition = definitions::rmsNorm},
        {.name = "RotaryEmbedding", .shapeRule = likeInput, .opset = 23, .definition = definitions::rotaryEmbedding},
        {.name = "Attention", .shapeRule = attention, .opset = 23, .flops = flops::attention},
        {.name = "Trilu", .definition = definitions::trilu},
        {.name = "SimplifiedLayerNormalization",
         .shapeRule = simplifiedNorm,
         .traits = notStandard,
         .definition = definitions::rmsNorm},
        {"InstanceNormalization", likeInput},
        {"com.microsoft.GatherBlockQuantized", gatherBlockQuantized},
    };
    const auto addFused = [&](const std::string& name, Definition (*definition)(Formula&),
                              void (*shapeRule)(Call&) = byDefinition, std::vector<std::string> inputs = {},
                              Traits traits = 0) {
        all.push_back({"com.microsoft." + name, shapeRule, traits, 0, std::move(inputs), definition});
    };
    addFused("Gelu", definitions::biasGelu, likeInput, {}, elementwise);
    addFused("QuickGelu", definitions::quickGelu, likeInput, {}, elementwise);
    addFused("FastGelu", definitions::fastGelu, likeInput, {"X", "bias"});
    addFused("BiasGelu", definitions::biasGelu, likeInput, {"X", "bias"});
    addFused("BiasAdd", definitions::biasAdd, likeInput, {"X", "bias", "skip"}, lacksCpuKernel);
    addFused("SkipLayerNormalization", definitions::skipLayerNorm, skipNorm,
             {"input", "skip", "gamma", "beta", "bias"});
    addFused("SkipSimplifiedLayerNormalization", definitions::skipRmsNorm, skipNorm,
             {"input", "skip", "gamma", "bias"});
    addFused("EmbedLayerNormalization", definitions::embedLayerNorm, embedLayerNorm);
    addFused("Attention", definitions::packedAttention, byDefinition,
             {"input", "weights", "bias", "mask_index", "past", "attention_bias"});
    addFused("MultiHeadAttention", definitions::multiHeadAttention, cachedAttention<6>,
             {"query", "key", "value", "bias", "key_padding_mask", "attention_bias", "past_key", "past_value"});
    addFused("GroupQueryAttention", definitions::groupQueryAttention, groupQueryAttention,
             {"query", "key", "value", "past_key", "past_value", "seqlens_k", "total_sequence_length", "cos_cache",
              "sin_cache"});
    addFused("RotaryEmbedding", definitions::rotaryEmbedding, likeInput);
    addFused("FusedMatMul", definitions::fusedMatMul);
    addFused("FusedConv", definitions::withActivation);
    addFused("FusedGemm", definitions::withActivation);
    addFused("NhwcConv", definitions::nhwcConv, byDefinition, {}, lacksCpuKernel);
    addFused("DynamicQuantizeMatMul", definitions::dynamicQuantizeMatMul);
    addFused("MatMulIntegerToFloat", definitions::matMulIntegerToFloat);
    addFused("MatMulNBits", definitions::matMulNBits, matMulNBits,
             {"A", "B", "scales", "zero_points", "g_idx", "bias"});
    all.back().flops = flops::matMul;
    for (const char* op : {"MatMulInteger", "QLinearMatMul"})
        all.push_back({.name = op, .flops = flops::matMul});
    for (const char* op : {"RNN", "GRU", "LSTM"})
        all.push_back({.name = op, .flops = flops::recurrence});
    for (const char* op : {"ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin"})
        all.push_back({op, reduce, reduces | reducesInSteps});
    for (const char* op : {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear",
                           "com.microsoft.QuantizeLinear", "com.microsoft.DequantizeLinear"})
        all.push_back({.name = op, .traits = quantizes});
    for (const char* op :
         {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Bernoulli", "Multinomial",
          "Dropout", "com.microsoft.BiasDropout", "com.microsoft.BitmaskDropout", "com.microsoft.BitmaskBiasDropout"})
        all.push_back({.name = op, .traits = trait::random});
    return all;
});

} // namespace
} // namespace fuselens::shapes
