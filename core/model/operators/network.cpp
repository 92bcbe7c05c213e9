// The entries of the layers of neural networks: matrix products, reductions, norms and attention.
#include "core/model/operators/definitions.h"
#include "core/model/operators/flops.h"
#include "core/model/operators/rows.h"
#include "core/model/operators/shape_rules.h"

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

/// From opset 29 on, the operands may have any rank.
std::string operandsOfOtherRanks(const Node& node, const std::vector<const Facts*>& inputs) {
    const auto isMatrix = [](const Facts* input) { return input && input->rank() == 2; };
    return node.opset < 29 || std::ranges::all_of(inputs | std::views::take(2), isMatrix)
               ? ""
               : "operands that may be no matrices";
}

void gemm(Call& call) {
    if (!operandsOfOtherRanks(call.node, call.inputs).empty()) {
        inferWithLibonnx(call);
        return;
    }
    const auto size = [&](std::size_t input, bool second) {
        return call.in(input).shape ? call.in(input).shape->at(second ? 1 : 0) : Dim::unknownSize();
    };
    call.out() = {.type = call.in(1).type,
                  .shape = Shape{size(0, call.node.integer("transA", 0)), size(1, !call.node.integer("transB", 0))}};
}

/// The sizes of the labels and the ellipsis of an Einsum equation. An ellipsis is written as one dot.
struct Labels {
    std::map<char, Dim> sizes;
    Shape ellipsis;

    void learn(std::string_view term, const Shape& shape) {
        std::size_t axis = 0;
        for (const char label : term)
            if (label == '.') {
                Shape own;
                while (own.size() + term.size() <= shape.size())
                    own.push_back(shape.at(axis++));
                ellipsis = broadcastShapes(ellipsis, own);
            } else {
                Dim& size = sizes.try_emplace(label, 1).first->second;
                size = broadcast(size, shape.at(axis++));
            }
    }

    /// Without an arrow, the result has the labels that occur once, in the order of the alphabet.
    std::string implicitResult(std::string_view operands) const {
        std::string result = ".";
        for (const char label : sizes | std::views::keys)
            if (std::ranges::count(operands, label) == 1)
                result += label;
        return result;
    }
};

/// Einsum broadcasts its labels and its ellipsis, which libonnx's inference leaves out.
void einsum(Call& call) {
    call.out().type = call.in(0).type;
    const auto* written = call.node.find<std::string>("equation");
    if (!written)
        return;
    std::string equation;
    for (const char symbol : *written)
        if (symbol != ' ' && (symbol != '.' || !equation.ends_with('.')))
            equation += symbol;
    const std::size_t arrow = equation.find("->");
    const std::string operands = equation.substr(0, arrow);

    Labels labels;
    for (const auto [input, part] : std::views::enumerate(std::views::split(operands, ','))) {
        const std::string_view term(part);
        if (!call.in(input).shape && term.contains('.'))
            return;
        labels.learn(term, call.in(input).shape.value_or(unknownShape(term.size())));
    }
    const bool isImplicit = arrow == std::string::npos;
    Shape& shape = call.out().shape.emplace();
    for (const char label : isImplicit ? labels.implicitResult(operands) : equation.substr(arrow + 2))
        shape.append_range(label == '.' ? labels.ellipsis : Shape{labels.sizes.at(label)});
    // Runtimes differ on where capitals come.
    if (isImplicit && std::ranges::any_of(operands, [](char label) { return label >= 'A' && label <= 'Z'; }))
        shape = unknownShape(shape.size());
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
        return; // ONNX Runtime ignores negative axes on an empty tensor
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

void simplifiedNorm(Call& call) {
    call.out() = {.type = call.in(1).type, .shape = call.in(0).shape};
}

const BuiltIn<Operator> networkOperators([] {
    using namespace trait;
    const std::vector<Attribute> ofNorm{{"axis"}, {"epsilon"}, {"stash_type", 1}};
    std::vector<Operator> all{
        {.name = "MatMul",
         .shapeRule = matMul,
         .traits = hasOneType,
         .flops = flops::matMul,
         .rowInputs = rows::ofProduct},
        {.name = "Gemm",
         .shapeRule = gemm,
         .uncoveredForm = operandsOfOtherRanks,
         .flops = flops::matMul,
         .rowInputs = rows::ofProduct},
        {.name = "Einsum", .shapeRule = einsum, .flops = flops::einsum},
        {"ReduceMean", reduce, keepsType | reduces | reducesInSteps},
        {"ReduceL2", reduce, reduces},
        {"Softmax", likeInput, worksAlongAxis},
        {.name = "LogSoftmax", .traits = worksAlongAxis},
        {.name = "LayerNormalization",
         .shapeRule = likeInput,
         .opset = 17,
         .inputs = {"X", "Scale", "B"},
         .definition = definitions::layerNorm,
         .attributes = ofNorm,
         .rowInputs = rows::ofNorm},
        {.name = "RMSNormalization",
         .shapeRule = simplifiedNorm,
         .opset = 23,
         .inputs = {"X", "scale"},
         .definition = definitions::rmsNorm,
         .attributes = ofNorm,
         .rowInputs = rows::ofNorm},
        {.name = "RotaryEmbedding", .shapeRule = likeInput, .opset = 23, .definition = definitions::rotaryEmbedding},
        {.name = "Attention", .shapeRule = attention, .opset = 23, .flops = flops::attention<4>},
        {.name = "Trilu", .definition = definitions::trilu},
        {.name = "SimplifiedLayerNormalization",
         .shapeRule = simplifiedNorm,
         .traits = notStandard,
         .inputs = {"X", "scale"},
         .definition = definitions::rmsNorm,
         .attributes = ofNorm,
         .rowInputs = rows::ofNorm},
        {"InstanceNormalization", likeInput},
        {.name = "MatMulInteger", .flops = flops::matMul, .rowInputs = rows::ofIntegerProduct},
        {.name = "QLinearMatMul", .flops = flops::matMul},
    };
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
    // The standard operator's present keys and values are the past ones, extended by the new ones.
    for (std::size_t index = 1; call.node.domain.empty() && index < std::min(call.outputs.size(), 3UZ); ++index)
        if (const Facts& past = call.in(index + 3); past.rank() == 4 && call.in(index).rank() >= 3) {
            call.outputs[index] = {past.type, past.shape};
            (*call.outputs[index].shape)[2] = (*past.shape)[2] + call.in(index).shape->end()[-2];
        }
}

} // namespace fuselens::shapes
