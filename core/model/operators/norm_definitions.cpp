#include "core/model/operators/definitions.h"

namespace fuselens::definitions {
namespace {

using enum ElementType;

struct Normed {
    ValueId result;
    ValueId mean;
    ValueId inverseDeviation;
};

/// As in the kernels, the statistics of a narrow type are taken in float32.
Normed writtenNorm(Formula& f, ValueId x, ValueId gamma, bool centres, std::int64_t axis, float epsilon) {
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

} // namespace

ValueId layerNormOf(Formula& f, ValueId x, ValueId gamma, ValueId beta, float epsilon) {
    if (f.node.opset < 17)
        return f.plus(writtenNorm(f, x, gamma, true, -1, epsilon).result, beta);
    return f("LayerNormalization", {x, gamma, beta}, {{"epsilon", epsilon}});
}

Definition layerNorm(Formula& f) {
    const Normed normed =
        writtenNorm(f, f.required(0), f.required(1), true, f.node.integer("axis", -1), f.node.real("epsilon", 1e-5F));
    return f.giving(
        {f.plus(normed.result, f.in(2)), f.cast(normed.mean, Float32), f.cast(normed.inverseDeviation, Float32)});
}

Definition rmsNorm(Formula& f) {
    const Normed normed =
        writtenNorm(f, f.required(0), f.required(1), false, f.node.integer("axis", -1), f.node.real("epsilon", 1e-5F));
    return f.giving({normed.result, f.cast(normed.inverseDeviation, Float32)});
}

Definition skipLayerNorm(Formula& f) {
    const ValueId sum = f.plus(f.plus(f.required(0), f.in(4)), f.in(1));
    return f.giving({layerNormOf(f, sum, f.required(2), f.in(3), f.node.real("epsilon", 1e-12F)), {}, {}, sum});
}

Definition skipRmsNorm(Formula& f) {
    const ValueId sum = f.plus(f.plus(f.required(0), f.in(3)), f.in(1));
    return f.giving(
        {writtenNorm(f, sum, f.required(2), false, -1, f.node.real("epsilon", 1e-12F)).result, {}, {}, sum});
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

} // namespace fuselens::definitions
