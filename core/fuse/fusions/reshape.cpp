// Gives a Reshape a constant target, so that the nodes which computed the target become dead code.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

/// The constant that gives the same output shape: known sizes, 0 to copy the input's, and -1 for at most one other.
std::expected<Integers, Objection> fixedTarget(const Site& site, const Pattern& data, const Pattern& target) {
    const auto& written = site.facts(target).elements;
    const auto& output = site.model[site.result].facts.shape;
    const Shape input = site.facts(data).shape.value_or(Shape());
    if (const MaybeObjection objection = followsFromSizes(site.model, site[target]))
        return std::unexpected(*objection);
    if (!output || written->size() != output->size())
        return std::unexpected(unknown(site.result, "the shape of the result is not known"));
    const bool zeroCopies = site.model[site.model[site.result].producer].integer("allowzero", 0) == 0;
    Integers sizes;
    for (const auto [i, size] : std::views::enumerate(*output)) {
        const bool copies = (i < std::ssize(input) && input[i] == size) || ((*written)[i] == 0 && zeroCopies);
        if (size == 0 && !copies)
            return std::unexpected(
                no(site[target], "size {} of the result is 0, which a constant shape cannot say", i));
        sizes.push_back(size.value().value_or(copies ? 0 : -1));
    }
    const auto open = std::ranges::count(sizes, -1);
    if (open > 1)
        return std::unexpected(unknown(site[target],
                                       "{} sizes of the result ({}) are neither known nor those of the input ({}), "
                                       "and a constant shape can leave only one open",
                                       open, Sentence::detail(shapeText(*output)),
                                       Sentence::detail(site.facts(data).text())));
    // A -1 forgets that the size is the target's, which shows that an Expand to the same target does nothing.
    const auto readsTarget = [&](Use use) { return site.model[use.node].input(1) == site[target]; };
    if (open == 1 && std::ranges::any_of(site.model.usesOf(site.result), readsTarget))
        return std::unexpected(no(site[target], "the node that reads the result needs the same shape"));
    const auto own = std::ranges::find(*written, -1);
    if (open == 0 && own != written->end() && !std::ranges::contains(*output, 0))
        sizes[own - written->begin()] = -1; // as flexible as the model's author made it
    for (const auto [size, entry] : std::views::zip(*output, sizes))
        if (open > 0 && entry != -1 && !size.isAtLeast(1))
            return std::unexpected(Objection{say("{} {} empty, so a -1 in the shape could not be resolved",
                                                 site.name(data), size == 0 ? "is" : "may be"),
                                             site[data], size != 0});
    return sizes;
}

const BuiltIn<Fusion> reshapeFusion([] -> Fusion {
    const Pattern data = value("data");
    const Pattern target = computed("shape");
    return {
        .name = "reshape",
        .phase = Phase::Tidying,
        .formula = "Reshape to a shape computed from constants and tensor sizes",
        .becomes = "Reshape to a constant shape",
        .pattern = op("Reshape", {data, target}),
        .where = {succeeds([=](const Site& site) { return fixedTarget(site, data, target); })},
        .replacement = [=](Rewrite& r) { return r.make("Reshape", {data, r.ints(*fixedTarget(r, data, target))}); }};
});

} // namespace
} // namespace fuselens::fusions
