#include "core/run/runtime/runnable_random.h"

#include "core/base/text.h"
#include "core/run/runtime/runnable.h"

#include <onnx/defs/parser.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace fuselens {
namespace {

/// A prime, so that the rows of a result are not alike.
constexpr std::int64_t tableSize = 4093;

TensorPtr tableFor(const Node& node, ElementType type) {
    std::mt19937_64 engine(std::hash<double>()(node.real("seed", 1)));
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    std::vector<double> numbers(tableSize);
    for (double& number : numbers)
        number = node.op.contains("Normal") ? node.real("mean", 0) + node.real("scale", 1) * normal(engine)
                                            : std::lerp(node.real("low", 0), node.real("high", 1), uniform(engine));
    return Tensor::of(type, {tableSize}, numbers);
}

} // namespace

bool drawsRandomNumbers(const Model& model, const Node& node) {
    if (node.is("Dropout"))
        return node.input(2) && model[node.input(2)].facts.number() != 0;
    return node.domain.empty() && model.operatorOf(node).has(trait::random);
}

/// A seed that a function takes from its caller may be absent, so it is replaced too.
void seed(const Model& model, onnx::NodeProto& node) {
    const bool isDropout = node.op_type() == "Dropout";
    if (!isStandardDomain(node.domain()) || !model.operators()->named(node.op_type()).has(trait::random) ||
        (isDropout && node.input_size() != 3))
        return;
    const auto own = std::ranges::find(*node.mutable_attribute(), "seed", &onnx::AttributeProto::name);
    const bool isAbsent = own == node.mutable_attribute()->end();
    if (isAbsent || !own->ref_attr_name().empty())
        (isAbsent ? *node.add_attribute() : *own) =
            attributeProto(isDropout ? Attribute{"seed", 1} : Attribute{"seed", 1.0F});
}

std::optional<onnx::FunctionProto> repeatableDefinitionOf(const Model& model, const Node& node,
                                                          const onnx::NodeProto& call, int opset) {
    if (!node.domain.empty() || !node.op.starts_with("Random") || node.hasReferences() || !node.output(0) ||
        !isFloating(model[node.output(0)].facts.type) || opset < 11)
        return {};
    const std::string text = formatted(R"(f ({}) => (y) {{
        drawn = {}({})
        table = Constant <value = float {{0}}> ()
        zero = Constant <value = int64 {{0}}> ()
        one = Constant <value = int64 {{1}}> ()
        period = Constant <value = int64 {{{}}}> ()
        count = Size(drawn)
        places = Range(zero, count, one)
        wrapped = Mod(places, period)
        shape = Shape(drawn)
        indices = Reshape {} (wrapped, shape)
        y = Gather(table, indices) }})",
                                       node.input(0) ? "x" : "", node.op, node.input(0) ? "x" : "", tableSize,
                                       opset >= 14 ? "<allowzero = 1>" : "");
    onnx::FunctionProto function;
    if (!onnx::OnnxParser::Parse(function, text).IsOK())
        return {};
    *function.mutable_node(0)->mutable_attribute() = call.attribute();
    *function.mutable_node(1)->mutable_attribute(0)->mutable_t() =
        tensorProto(*tableFor(node, model[node.output(0)].facts.type));
    return function;
}

} // namespace fuselens
