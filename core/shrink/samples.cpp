#include "core/shrink/samples.h"

#include "core/base/hash.h"
#include "core/run/samples/samples.h"

namespace fuselens {

ShrinkSamples ShrinkSamples::of(const Model& model, const RunSettings& settings) {
    constexpr int generatedSets = 4;
    ShrinkSamples samples{.sets = ownTextsOf(model, settings, generatedSets),
                          .areReal = !settings.inputs.empty(),
                          .hasGenerated = settings.inputs.empty()};
    samples.areOwnText = !samples.sets.empty();
    if (samples.sets.empty())
        samples.sets = samplesFor(model, settings, generatedSets);
    for (const auto [given, complete] : std::views::zip(settings.inputs, samples.sets))
        samples.hasGenerated |= given.size() < complete.size();
    const std::size_t count = samples.sets.size();
    const std::size_t period = std::clamp(count, 2UZ, 4UZ);
    for (std::size_t index = 0; index < count; ++index)
        (index % period == period - 1 ? samples.heldOut : samples.searched).push_back(index);
    return samples;
}

std::vector<Feed> ShrinkSamples::feedsAt(const std::vector<std::size_t>& indices) const {
    return {std::from_range, indices | std::views::transform([this](std::size_t index) { return sets[index]; })};
}

std::string ShrinkSamples::fingerprint() const {
    Hash hash;
    for (const Feed& set : sets)
        for (const auto& [name, tensor] : set)
            hash.add(name, tensor->bytes());
    return formatted("{}, {:08x}", counted(sets.size(), "set"), hash.value >> 32);
}

} // namespace fuselens
