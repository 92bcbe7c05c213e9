// Writes out a Softmax over a short inner axis, such as the classes of each pixel, so that nothing is transposed.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> innerSoftmaxFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern softmax = op("Softmax", {x});
    const auto innerAxis = [=](const Site& site) -> std::expected<std::int64_t, Objection> {
        const Node& node = site.node(softmax);
        const Shape shape = site.facts(x).shape.value_or(Shape());
        const std::int64_t given = node.integer("axis", -1);
        const std::int64_t axis = given < 0 ? given + std::ssize(shape) : given;
        // Before opset 13, a Softmax takes in all later axes too.
        if (node.opset >= 13 && axis >= 0 && axis < std::ssize(shape) &&
            shape[axis].value().value_or(INT64_MAX) <= 32 &&
            product(Shape(shape.begin() + axis + 1, shape.end())).magnitudeAt(64) >= 1024)
            return axis;
        return std::unexpected(no(site.result, "{} must run over a short axis, with many elements on the later axes",
                                  site.nodeName(softmax)));
    };
    return {.name = "inner-softmax",
            .phase = Phase::Tuning,
            .formula = "Softmax over a short axis that is not the last",
            .becomes = "e / sum(e), with e = exp(x − max(x))",
            .avoids = "softmax_on_inner_axis",
            .pattern = softmax,
            .given = {hasType(x, {ElementType::Float32}), succeeds(innerAxis), isNeverEmpty(x)},
            .replacement = [=](Rewrite& r) {
                const Attribute axes{"axes", Integers{*innerAxis(r)}};
                const Operand top = r.makeWithLists({{"ReduceMax"}, {x}}, {axes});
                const Operand exp = r.make("Exp", {r.make("Sub", {x, top})});
                return r.make("Div", {exp, r.makeWithLists({{"ReduceSum"}, {exp}}, {axes})});
            }};
});

} // namespace fuselens::fusions
