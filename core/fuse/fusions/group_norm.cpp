// Fuses a group norm as PyTorch exports it, and defines the operator that it becomes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"
#include "core/model/operators/definitions.h"

namespace fuselens::fusions {
namespace {

Condition isAll(const Pattern& vector, double number) {
    return [=](const Site& site) -> MaybeObjection {
        const TensorPtr& data = site.facts(vector).constant;
        if (data && data->isReadable() &&
            std::ranges::all_of(data->numbers(), [&](double own) { return own == number; }))
            return {};
        return no(site[vector], "the {} {} must be all {}", vector->name, site.name(vector), number);
    };
}

/// `grouped` is N×G×… with whole channels in each group.
Condition groupsChannels(const Pattern& grouped, const Pattern& x, const Pattern& gamma) {
    return [=](const Site& site) -> MaybeObjection {
        const Shape own = site.facts(grouped).shape.value_or(Shape());
        if (own.size() >= 3 && own[0] == site.shape(x)[0] && own[1].value() &&
            exactQuotient(product(site.shape(gamma)), own[1]))
            return {};
        return unknown(site[grouped], "{} is {}, and must keep the batch and split the channels into groups",
                       site.name(grouped), site.facts(grouped).text());
    };
}

/// The kernel takes float32 weights for any input.
Operand asFloatVector(Rewrite& r, const Pattern& weights) {
    const TensorPtr data = r.facts(weights).constant;
    return r.constant(Tensor::computed(ElementType::Float32, {data->count()}, {data}, [=] {
        return Tensor::of(ElementType::Float32, data->dims, data->numbers())->bytes();
    }));
}

Definition groupNormDefinition(Formula& f) {
    using enum ElementType;
    const std::int64_t groups = std::clamp(f.node.integer("groups", 1), 1Z, 1Z << 16);
    const bool isLast = f.node.integer("channels_last", 1) != 0;
    const auto filled = [&](double number) {
        return f.constant(Tensor::of(Float32, {groups}, std::vector(groups, number)));
    };
    const ValueId wide = f.cast(f.required(0), Float32);
    const ValueId first = isLast ? f.transpose(wide, {0, 3, 1, 2}) : wide;
    const ValueId normed = f("InstanceNormalization", {f.reshape(first, {0, groups, -1}), filled(1), filled(0)},
                             {{"epsilon", f.node.real("epsilon", 1e-5)}});
    const auto perChannel = [&](std::size_t input) {
        return f.reshape(f.cast(f.required(input), Float32), {-1, 1, 1});
    };
    ValueId y = f("Add", {f("Mul", {f("Reshape", {normed, f("Shape", {first})}), perChannel(1)}), perChannel(2)});
    if (f.node.integer("activation", 0) != 0)
        y = f("Mul", {y, f("Sigmoid", {y})});
    return f.giving({f.cast(isLast ? f.transpose(y, {0, 2, 3, 1}) : y, f.facts(f.in(0)).type)});
}

const BuiltIn<Operator> groupNormOperator([] {
    return Operator{.name = "com.microsoft.GroupNorm",
                    .shapeRule = shapes::likeInput,
                    .traits = trait::lacksCpuKernel,
                    .inputs = {"X", "gamma", "beta"},
                    .definition = groupNormDefinition,
                    .attributes = {{"groups"}, {"activation"}, {"epsilon"}, {"channels_last"}}};
});

const BuiltIn<Fusion> groupNormFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern ones = constant("scale");
    const Pattern zeros = constant("bias");
    const Pattern gamma = constant("scale");
    const Pattern beta = constant("bias");
    const Pattern grouped = openOp("Reshape", {x});
    const Pattern norm = op("InstanceNormalization", {grouped, ones, zeros});
    const Pattern restored = openOp("Reshape", {norm});
    const Pattern shifted = restored * gamma + beta;
    const auto isSilu = [](const Site& site, ValueId id) {
        return site.model.producerOf(id)->real("alpha", 1.702) == 1;
    };
    const Pattern silu = oneOf({shifted * op("Sigmoid", {shifted}), suchThat(msOp("QuickGelu", {shifted}), isSilu)});
    return {.name = "group-norm",
            .phase = Phase::Formulas,
            .formula = "InstanceNormalization over groups of channels, · scale + bias, and SiLU if it follows",
            .becomes = "Transpose, GroupNorm, Transpose",
            .pattern = oneOf({silu, shifted}),
            .hallmarks = {grouped, norm},
            .given = {hasRank(x, 4)},
            .where = {sameShape(restored, x), isPerChannel(gamma, x), isPerChannel(beta, x),
                      groupsChannels(grouped, x, gamma), isAll(ones, 1), isAll(zeros, 0), isReadOnlyHere(norm),
                      isReadOnlyHere(restored), ifMatched(silu, isReadOnlyHere(shifted)), isReadable(gamma),
                      isReadable(beta)},
            .replacement = [=](Rewrite& r) {
                const Operand channelsLast = r.transposed(x, {0, 2, 3, 1});
                const Operand normed =
                    r.make("com.microsoft.GroupNorm", {channelsLast, asFloatVector(r, gamma), asFloatVector(r, beta)},
                           {{"groups", *r.shape(grouped)[1].value()},
                            epsilonOf(r.node(norm)),
                            {"activation", r.has(silu) ? 1 : 0},
                            {"channels_last", 1}});
                return r.transposed(normed, {0, 3, 1, 2});
            }};
});

} // namespace
} // namespace fuselens::fusions
