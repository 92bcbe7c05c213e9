#include "core/fusions/catalogue.h"
#include "core/fusions/parts/norms.h"

#include <algorithm>

namespace fuselens::fusions {
namespace {

using namespace patterns;

Condition isAll(const Pattern& vector, double number) {
    return [=](const Site& site) -> Verdict {
        const TensorPtr& data = site.facts(vector).constant;
        if (data && data->isReadable() &&
            std::ranges::all_of(data->numbers(), [&](double own) { return own == number; }))
            return {};
        return no(site[vector], "the {} {} must be all {}", vector->name, site.name(vector), number);
    };
}

/// `grouped` is N×G×… with whole channels in each group.
Condition groupsChannels(const Pattern& grouped, const Pattern& x, const Pattern& gamma) {
    return [=](const Site& site) -> Verdict {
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

} // namespace

Fusion groupNorm() {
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
            .formula = "InstanceNormalization over groups of channels, · scale + bias, and SiLU if it follows",
            .becomes = "Transpose, GroupNorm, Transpose",
            .pattern = oneOf({silu, shifted}),
            .hallmarks = {grouped, norm},
            .where = {hasRank(x, 4), sameShape(restored, x), isPerChannel(gamma, x), isPerChannel(beta, x),
                      groupsChannels(grouped, x, gamma), isAll(ones, 1), isAll(zeros, 0), isReadOnlyHere(norm),
                      isReadOnlyHere(restored),
                      [=](const Site& site) { return site.has(silu) ? isReadOnlyHere(shifted)(site) : Verdict(); },
                      isReadable(gamma), isReadable(beta)},
            .replacement = [=](Rewrite& r) {
                const Operand channelsLast = r.make(ops::transpose, {x}, {{"perm", Integers{0, 2, 3, 1}}});
                const Operand normed =
                    r.make(ops::groupNorm, {channelsLast, asFloatVector(r, gamma), asFloatVector(r, beta)},
                           {{"groups", *r.shape(grouped)[1].value()},
                            epsilonOf(r.node(norm)),
                            {"activation", r.has(silu) ? 1 : 0},
                            {"channels_last", 1}});
                return r.make(ops::transpose, {normed}, {{"perm", Integers{0, 3, 1, 2}}});
            }};
}

} // namespace fuselens::fusions
