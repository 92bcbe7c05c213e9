#include "core/fuse/fusions/parts/convolution.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

/// The pads that `auto_pad` SAME_UPPER or SAME_LOWER stands for. Runtimes disagree on those of a dilated Conv.
std::optional<Integers> samePads(const Node& conv, const ConvSettings& settings, const Shape& input,
                                 const Integers& weights) {
    const std::size_t axes = settings.strides.size();
    Integers pads(2 * axes);
    for (std::size_t axis = 0; axis < axes; ++axis) {
        const std::int64_t stride = settings.strides[axis];
        const auto size = stride == 1 ? 1 : input[axis + 2].value();
        if (!size || settings.dilations[axis] != 1)
            return {};
        const std::int64_t total = std::max<std::int64_t>(weights[axis + 2] - 1 - (*size - 1) % stride, 0);
        pads[axis] = conv.text("auto_pad", "") == "SAME_UPPER" ? total / 2 : total - total / 2;
        pads[axis + axes] = total - pads[axis];
    }
    return pads;
}

} // namespace

std::expected<ConvSettings, Objection> ConvSettings::of(const Site& site, const Pattern& conv) {
    const Node& node = site.node(conv);
    const auto& input = site.model[node.input(0)].facts.shape;
    const auto weights = site.model[node.input(1)].facts.sizes();
    const auto unclear = [&] {
        return std::unexpected(unknown(site[conv], "the strides and pads of {} must be known", site.nodeName(conv)));
    };
    if (!input || !weights || input->size() != weights->size() || input->size() < 3 || node.hasReferences())
        return unclear();
    const std::size_t axes = input->size() - 2;
    const auto listOrOnes = [&](const char* name) {
        const auto* list = node.find<Integers>(name);
        return list && !list->empty() ? *list : Integers(axes, 1);
    };
    const auto isSound = [](const Integers& list, std::size_t size, std::int64_t least) {
        return list.size() == size && std::ranges::min(list) >= least && std::ranges::max(list) <= INT32_MAX;
    };
    ConvSettings settings{listOrOnes("strides"), listOrOnes("dilations"), {}, node.integer("group", 1)};
    if (!isSound(settings.strides, axes, 1) || !isSound(settings.dilations, axes, 1))
        return unclear();
    const auto pads =
        explicitPadding(node, 2 * axes).or_else([&] { return samePads(node, settings, *input, *weights); });
    if (!pads || !isSound(*pads, 2 * axes, 0))
        return unclear();
    settings.pads = *pads;
    return settings;
}

Operand ConvSettings::make(Rewrite& r, const Pattern& old, const std::vector<Operand>& inputs) const {
    const Integers weights = r.factsOf(inputs.at(1)).sizes().value();
    return r.makeNode({.op = "Conv",
                       .name = r.node(old).name,
                       .attributes = {{"dilations", dilations},
                                      {"group", group},
                                      {"kernel_shape", Integers(weights.begin() + 2, weights.end())},
                                      {"pads", pads},
                                      {"strides", strides}}},
                      inputs);
}

} // namespace fuselens::patterns
