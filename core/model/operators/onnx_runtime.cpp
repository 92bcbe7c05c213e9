// The entries of ONNX Runtime's own operators (com.microsoft), which libonnx does not know.
#include "core/base/error.h"
#include "core/model/operators/definitions.h"
#include "core/model/operators/flops.h"
#include "core/model/operators/rows.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <ranges>

namespace fuselens::shapes {
namespace {

void skipNorm(Call& call) {
    likeInput(call);
    if (call.outputs.size() > 3)
        call.outputs[3] = call.out();
}

/// Also infers the present keys and values: the past ones, extended by new ones of rank 3.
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
    // A byte holds as many codes as fit.
    const std::int64_t bits = call.in(0).type == ElementType::UInt8 ? call.node.integer("bits", 4) : 8;
    if (bits == 2 || bits == 4 || bits == 8)
        call.out().shape.emplace(*call.in(1).shape).push_back(table->back() * (8 / bits));
}

void byDefinition(Call& call) try {
    Formula formula(Operators::builtIn(), call.node, call.inputs);
    const Definition definition = Operators::builtIn()->of(call.node).definition(formula);
    for (const auto [output, place] : std::views::zip(call.outputs, definition.outputs))
        output = {formula.facts(place).type, formula.facts(place).shape};
} catch (const Error&) {
    return; // it is of a form that the definition does not cover
}

/// Releases up to 1.21.0 step through an attention_bias that is shared by the heads, or by the samples, as if it were
/// not. Only later ones know ten inputs.
std::size_t inputsOfMultiHeadAttention(const Node& node, const std::vector<const Facts*>& inputs) {
    if (inputs.size() < 6 || !inputs[0] || !inputs[5])
        return 0;
    const Shape bias = inputs[5]->rank() == 4 ? *inputs[5]->shape : unknownShape(4);
    const Dim batch = inputs[0]->rank() > 0 ? inputs[0]->shape->front() : Dim::unknownSize();
    return batch == 1 || (bias[0] == batch && bias[1] == node.integer("num_heads", 0)) ? 0 : 10;
}

std::vector<Attribute> withWindow(std::vector<Attribute> attributes) {
    attributes.insert(attributes.end(),
                      {{"auto_pad"}, {"dilations"}, {"group"}, {"kernel_shape"}, {"pads"}, {"strides"}});
    return attributes;
}

const BuiltIn<Operator> onnxRuntimeOperators([] {
    namespace d = definitions;
    std::vector<Operator> all;
    const auto add = [&](const std::string& name, void (*shapeRule)(Call&), Definition (*definition)(Formula&),
                         std::vector<std::string> inputs, std::vector<Attribute> attributes = {}) -> Operator& {
        return all.emplace_back(Operator{.name = "com.microsoft." + name,
                                         .shapeRule = shapeRule,
                                         .inputs = std::move(inputs),
                                         .definition = definition,
                                         .attributes = std::move(attributes)});
    };
    add("Gelu", likeInput, d::biasGelu, {"X"}).traits = trait::elementwise;
    add("QuickGelu", likeInput, d::quickGelu, {"X"}, {{"alpha"}}).traits = trait::elementwise;
    add("FastGelu", likeInput, d::fastGelu, {"X", "bias"});
    add("BiasGelu", likeInput, d::biasGelu, {"X", "bias"});
    add("BiasAdd", likeInput, d::biasAdd, {"X", "bias", "skip"}).traits = trait::lacksCpuKernel;

    add("SkipLayerNormalization", skipNorm, d::skipLayerNorm, {"input", "skip", "gamma", "beta", "bias"},
        {{"epsilon"}});
    add("SkipSimplifiedLayerNormalization", skipNorm, d::skipRmsNorm, {"input", "skip", "gamma", "bias"},
        {{"epsilon"}});
    add("EmbedLayerNormalization", embedLayerNorm, d::embedLayerNorm,
        {"input_ids", "segment_ids", "word_embedding", "position_embedding", "segment_embedding", "gamma", "beta",
         "mask", "position_ids"},
        {{"epsilon"}, {"mask_index_type"}});

    add("Attention", byDefinition, d::packedAttention,
        {"input", "weights", "bias", "mask_index", "past", "attention_bias", "past_sequence_length"},
        {{"num_heads"},
         {"scale"},
         {"unidirectional"},
         {"mask_filter_value"},
         {"qkv_hidden_sizes"},
         {"do_rotary"},
         {"rotary_embedding_dim"},
         {"past_present_share_buffer"}});
    add("MultiHeadAttention", cachedAttention<6>, d::multiHeadAttention,
        {"query", "key", "value", "bias", "key_padding_mask", "attention_bias", "past_key", "past_value"},
        {{"num_heads"}, {"scale"}, {"unidirectional"}, {"mask_filter_value"}})
        .inputsToWrite = inputsOfMultiHeadAttention;
    add("GroupQueryAttention", groupQueryAttention, d::groupQueryAttention,
        {"query", "key", "value", "past_key", "past_value", "seqlens_k", "total_sequence_length", "cos_cache",
         "sin_cache", "position_ids", "attention_bias", "head_sink"},
        {{"num_heads"},
         {"kv_num_heads"},
         {"scale"},
         {"do_rotary"},
         {"rotary_interleaved"},
         {"local_window_size"},
         {"softcap"},
         {"smooth_softmax"},
         {"causal", 1},
         {"qk_output", 0},
         {"sliding_window_cache", 0},
         {"k_quant_type", "NONE"},
         {"v_quant_type", "NONE"},
         {"kv_cache_bit_width", 0}});
    add("RotaryEmbedding", likeInput, d::rotaryEmbedding, {"input", "position_ids", "cos_cache", "sin_cache"},
        {{"num_heads"}, {"interleaved"}, {"rotary_embedding_dim"}, {"scale", 1.F}, {"is_packed_batching", 0}});

    add("FusedMatMul", byDefinition, d::fusedMatMul, {"A", "B"},
        {{"alpha"}, {"transA"}, {"transB"}, {"transBatchA"}, {"transBatchB"}});
    add("FusedConv", byDefinition, d::withActivation, {"X", "W", "B", "Z"},
        withWindow({{"activation"}, {"activation_params"}}));
    add("FusedGemm", byDefinition, d::withActivation, {"A", "B", "C"},
        {{"alpha"},
         {"beta"},
         {"transA"},
         {"transB"},
         {"activation"},
         {"activation_alpha"},
         {"activation_beta"},
         {"activation_gamma"}});
    add("NhwcConv", byDefinition, d::nhwcConv, {"X", "W", "B"}, withWindow({})).traits = trait::lacksCpuKernel;
    add("DynamicQuantizeMatMul", byDefinition, d::dynamicQuantizeMatMul, {"A", "B", "b_scale", "b_zero_point", "bias"});
    add("MatMulIntegerToFloat", byDefinition, d::matMulIntegerToFloat,
        {"A", "B", "a_scale", "b_scale", "a_zero_point", "b_zero_point", "bias"});
    add("MatMulNBits", matMulNBits, d::matMulNBits, {"A", "B", "scales", "zero_points", "g_idx", "bias"},
        {{"K"}, {"N"}, {"bits"}, {"block_size"}, {"accuracy_level"}, {"weight_prepacked", 0}})
        .flops = flops::matMul;
    add("GatherBlockQuantized", gatherBlockQuantized, d::gatherBlockQuantized,
        {"data", "indices", "scales", "zero_points"}, {{"bits"}, {"block_size"}, {"gather_axis"}, {"quantize_axis"}});
    add("MoE", likeInput, d::mixtureOfExperts,
        {"input", "router_probs", "fc1_experts_weights", "fc1_experts_bias", "fc2_experts_weights", "fc2_experts_bias",
         "fc3_experts_weights", "fc3_experts_bias"},
        {{"k"},
         {"normalize_routing_weights"},
         {"use_sparse_mixer"},
         {"activation_type"},
         {"activation_alpha"},
         {"activation_beta"},
         {"swiglu_fusion"},
         {"swiglu_limit"},
         {"swiglu_limit_after_activation", 0}})
        .flops = flops::mixtureOfExperts;

    const auto named = [&](const std::string& name) -> Operator& {
        return *std::ranges::find(all, "com.microsoft." + name, &Operator::name);
    };
    named("MultiHeadAttention").flops = flops::attention<6>;
    named("GroupQueryAttention").flops = flops::groupQueryAttention;
    for (const char* name : {"FastGelu", "BiasGelu", "MatMulNBits"})
        named(name).rowInputs = rows::first<1>;
    for (const char* name : {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"})
        named(name).rowInputs = rows::first<2>;
    named("BiasAdd").rowInputs = rows::first<3>;
    return all;
});

} // namespace
} // namespace fuselens::shapes
