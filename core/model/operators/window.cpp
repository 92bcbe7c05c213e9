// The entries of operators that slide a window over their input, or resample it. A size on which runtimes and the
// specification disagree stays unknown, since a wrong one would end up in a constant.
#include "core/model/operators/flops.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace fuselens::shapes {
namespace {

/// How a node's window moves along one spatial axis.
struct Window {
    Window(const Node& node, std::size_t axis, std::size_t axes, const Dim& kernel) {
        const auto setting = [&](const char* name, std::size_t index, std::int64_t absent) {
            const auto* list = node.find<Integers>(name);
            return list && !list->empty() ? list->at(index) : absent;
        };
        const std::string mode = node.text("auto_pad", "");
        keepsSize = mode.starts_with("SAME");
        stride = setting("strides", axis, 1);
        span = setting("dilations", axis, 1) * (kernel - 1) + 1;
        outputPadding = setting("output_padding", axis, 0);
        if (!keepsSize && mode != "VALID") {
            padBefore = setting("pads", axis, 0);
            padding = padBefore + setting("pads", axis + axes, 0);
        }
    }

    /// The positions at which the whole window fits.
    Dim positions(const Dim& size, std::int64_t least) const {
        const Dim reach = (keepsSize ? size - 1 : size + padding - span) + stride;
        if (reach.value() || stride == 1)
            return (reach / stride).withLowerBound(least);
        return Dim::sizeFrom("stride", {reach, stride}, least);
    }

    bool keepsSize = false;
    Dim stride;
    Dim span;
    Dim padBefore;
    Dim padding;
    Dim outputPadding;
};

void convolution(Call& call) {
    const bool isQuantized = call.node.op == "QLinearConv";
    const Facts& weights = call.in(isQuantized ? 3 : 1);
    const Facts& typed = isQuantized ? call.in(7) : weights; // input 7 is the zero point of the output
    call.out().type = call.node.op == "ConvInteger" ? ElementType::Int32 : typed.type;
    if (!weights.shape)
        return;
    const Shape input = call.in(0).shape.value_or(unknownShape(weights.shape->size()));
    Shape& shape = call.out().shape.emplace(Shape{input.at(0), weights.shape->at(0)});
    for (std::size_t axis = 2; axis < input.size(); ++axis) // a convolution fails where no window fits
        shape.push_back(
            Window(call.node, axis - 2, input.size() - 2, weights.shape->at(axis)).positions(input[axis], 1));
}

Dim transposedSize(const Window& window, const Dim& size) {
    const Dim excess = window.span + window.outputPadding - window.stride;
    if (window.keepsSize)
        return excess.isAtLeast(0) ? size * window.stride : Dim::unknownSize();
    return size * window.stride + excess - window.padding;
}

void transposedConvolution(Call& call) {
    call.out().type = call.in(1).type;
    const auto& weights = call.in(1).shape;
    if (!weights)
        return;
    const Shape input = call.in(0).shape.value_or(unknownShape(weights->size()));
    const auto* given = call.node.find<Integers>("output_shape");
    Shape& shape = call.out().shape.emplace(Shape{input.at(0), weights->at(1) * call.node.integer("group", 1)});
    for (std::size_t axis = 2; axis < input.size(); ++axis) {
        const Window window(call.node, axis - 2, input.size() - 2, weights->at(axis));
        shape.push_back(given && !given->empty() ? given->at(given->size() - (input.size() - axis))
                                                 : transposedSize(window, input[axis]).withLowerBound(1));
    }
}

Dim pooledSize(const Window& window, const Dim& size, const Dim& kernel, bool roundsUp) {
    const Dim room = size.withLowerBound(1) + (window.padding - window.span);
    if (window.keepsSize)
        return window.span == kernel && !roundsUp ? window.positions(size, 1)
                                                  : Dim::unknownSize(window.span == kernel ? 1 : 0);
    // ONNX Runtime takes one window also where it sticks out by less than a step.
    const std::int64_t least = (room + window.stride).isAtLeast(1) ? 1 : 0;
    if (!room.isAtLeast(0))
        return room.value()
                   ? Dim::unknownSize()
                   : Dim::sizeFrom("pool", {room, window.stride, roundsUp ? 1 : 0, size + window.padBefore}, least);
    if (!roundsUp)
        return window.positions(size, 1);
    const Dim steps = (room + window.stride - 1) / window.stride;
    const bool lastStartsInside = (size + window.padBefore - steps * window.stride).isAtLeast(1);
    return lastStartsInside ? steps + 1 : Dim::unknownSize(1);
}

void pool(Call& call) {
    call.out().type = call.in(0).type;
    const auto* kernel = call.node.find<Integers>("kernel_shape");
    if (!kernel)
        return;
    Shape& shape = call.out().shape.emplace(call.in(0).shape.value_or(unknownShape(kernel->size() + 2)));
    for (const auto [axis, width] : std::views::enumerate(*kernel))
        shape.at(axis + 2) = pooledSize(Window(call.node, axis, kernel->size(), width), shape.at(axis + 2), width,
                                        call.node.integer("ceil_mode", 0) != 0);
    if (call.outputs.size() > 1)
        call.outputs[1] = {.type = ElementType::Int64, .shape = shape};
}

void shortTimeFourier(Call& call) {
    const auto scalar = [&](std::size_t input) {
        return call.in(input).elements ? call.in(input).elements->at(0) : Dim::unknownSize();
    };
    const Shape signal = call.in(0).shape.value_or(unknownShape(3));
    const Dim frame = call.in(2).shape ? call.in(2).shape->at(0) : scalar(3);
    const Dim room = signal.at(1) - frame;
    call.out() = {.type = call.in(0).type,
                  .shape = Shape{signal[0], room.isAtLeast(0) ? room / scalar(1) + 1 : Dim::unknownSize(1),
                                 call.node.integer("onesided", 1) != 0 ? frame / 2 + 1 : frame, 2}};
}

/// Runtimes multiply in float, so the size is certain only where that rounds down to what the exact product does.
Dim scaledSize(const Dim& size, double scale) {
    if (scale >= 1 && scale <= 1024 && scale == std::floor(scale))
        return size * static_cast<std::int64_t>(scale);
    const double exact = std::floor(static_cast<double>(size.value().value_or(0)) * scale);
    if (size.value() && exact >= 0 && exact < 1 << 24 &&
        exact == std::floor(static_cast<float>(*size.value()) * static_cast<float>(scale)))
        return static_cast<std::int64_t>(exact);
    return Dim::unknownSize(scale >= 1 && size.isAtLeast(1) ? 1 : 0);
}

/// The new size of the `index`th of the axes that a Resize or Upsample changes.
Dim resizedSize(const Call& call, std::size_t index, const Dim& size) {
    if (call.has(3) && call.in(3).shape != Shape{0}) {
        const std::string policy = call.node.text("keep_aspect_ratio_policy", "");
        const bool stretches = policy != "not_larger" && policy != "not_smaller";
        if (stretches && call.in(3).elements && call.in(3).elements->at(index).followsFromSizes())
            return call.in(3).elements->at(index);
        return Dim::unknownSize();
    }
    if (const auto* scales = call.node.find<std::vector<float>>("scales"))
        return scaledSize(size, scales->at(index));
    const TensorPtr& scales = call.in(call.node.opset >= 11 ? 2 : 1).constant;
    if (!scales || scales->count() > Facts::rankLimit || !scales->isReadable() ||
        call.node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize")
        return Dim::unknownSize();
    return scaledSize(size, scales->numbers().at(index));
}

void resize(Call& call) {
    likeInput(call);
    auto& shape = call.out().shape;
    const auto* axes = call.node.find<Integers>("axes");
    for (std::size_t i = 0; shape && i < (axes ? axes->size() : shape->size()); ++i) {
        Dim& size = (*shape)[axes ? axisIndex((*axes)[i], shape->size()) : i];
        size = resizedSize(call, i, size);
    }
}

const BuiltIn<Operator> windowOperators([] {
    return std::vector<Operator>{
        {.name = "Conv", .shapeRule = convolution, .flops = flops::convolution},
        {.name = "ConvInteger", .shapeRule = convolution, .flops = flops::convolution},
        {.name = "QLinearConv", .shapeRule = convolution, .flops = flops::convolution},
        {.name = "ConvTranspose", .shapeRule = transposedConvolution, .flops = flops::convolution},
        {.name = "MaxPool", .shapeRule = pool, .flops = flops::pool},
        {.name = "AveragePool", .shapeRule = pool, .flops = flops::pool},
        {.name = "LpPool", .shapeRule = pool, .flops = flops::pool},
        {.name = "GlobalAveragePool", .flops = flops::pool},
        {.name = "GlobalMaxPool", .flops = flops::pool},
        {"STFT", shortTimeFourier},
        {"Resize", resize},
        {.name = "Upsample", .shapeRule = resize, .successor = {"Resize", 10}},
    };
});

} // namespace
} // namespace fuselens::shapes
