#include "core/run/samples/realistic_sizes.h"

#include "core/files/metadata.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// The positive numbers in a metadata entry such as "640" or "[480, 640]". Empty if it holds anything else.
Integers numbersInMetadata(const Model& model, std::string_view key) {
    Integers numbers;
    for (const auto& [name, text] : editableMetadata(model))
        if (name == key)
            for (const std::string_view word : absl::StrSplit(text, absl::ByAnyChar("[](), "), absl::SkipEmpty()))
                if (!absl::SimpleAtoi(word, &numbers.emplace_back()) || numbers.back() < 1)
                    return {};
    return numbers;
}

/// Whether the model shrinks a picture and then enlarges it again or picks boxes, as detectors and segmenters do.
bool looksLikeDetector(const Model& model) {
    bool shrinks = false;
    int enlargements = 0;
    for (const NodeId id : model.nodes()) {
        const Node& node = model[id];
        const auto* strides = node.find<Integers>("strides");
        shrinks |= strides && !node.is("ConvTranspose") && std::ranges::contains(*strides, 2);
        // A vision transformer has one Resize, for its table of positions.
        enlargements += node.is("Resize") || node.is("Upsample") || node.is("ConvTranspose") ? 1 : 0;
        enlargements += node.is("NonMaxSuppression") ? 2 : 0;
    }
    return shrinks && enlargements >= 2;
}

std::int64_t sampleRateOf(const Model& model) {
    const Integers rate = numbersInMetadata(model, "sample_rate");
    return rate.empty() ? 16'000 : rate.front();
}

/// Whether the last axis of the input counts the samples of a sound.
bool isWaveform(const Model& model, ValueId id, const Integers& dims) {
    const Value& input = model[id];
    if (!isFloating(input.facts.type) || dims.empty() || dims.size() > 3 || (dims.size() == 3 && dims[1] != 1))
        return false;
    const std::vector<ValueId>& all = model[Model::mainGraph].inputs;
    if (id == all.front() && std::ranges::any_of(all, [&](ValueId other) { return isSampleRate(model[other]); }))
        return true;
    const auto filtersIt = [&](Use use) {
        const Node& node = model[use.node];
        const auto filters = node.is("Conv") && node.input(1) ? model[node.input(1)].facts.sizes() : std::nullopt;
        return use.input == 0 && (node.is("STFT") || (filters && filters->size() == 3 && (*filters)[1] == 1));
    };
    return mentions(input.name, {"audio", "wav", "pcm", "speech", "input_values"}) ||
           std::ranges::any_of(usesOfElements(model, id), filtersIt);
}

/// The axis of a picture's height, which that of its width follows. Empty unless the input is a batch of pictures, or
/// of the four-channel latents of a diffusion model.
std::optional<std::size_t> heightAxisOf(const Value& input, const Integers& dims) {
    if (dims.size() != 4 || roleOf(input, 2) != AxisRole::Side)
        return {};
    const auto holdsChannels = [&](std::size_t axis) { return dims[axis] == 1 || dims[axis] == 3; };
    if (holdsChannels(1) || (dims[1] == 4 && mentions(input.name, {"sample", "latent"})))
        return roleOf(input, 3) == AxisRole::Side ? std::optional(2UZ) : std::nullopt;
    return holdsChannels(3) ? std::optional(1UZ) : std::nullopt;
}

/// Lets `adjust` change the shape that each input has at these sizes. Empty if that changes no open axis, or makes an
/// input too large to generate.
std::optional<Sizes> adjusted(const Model& model, const Sizes& before,
                              const std::function<void(ValueId, Integers&)>& adjust) {
    constexpr std::int64_t mostElements = 1 << 24;
    Sizes sizes = before;
    for (const ValueId id : model[Model::mainGraph].inputs) {
        const Value& input = model[id];
        if (input.stored || !input.facts.shape)
            continue;
        const Shape& shape = *input.facts.shape;
        Integers dims;
        for (const auto [axis, dim] : std::views::enumerate(shape))
            dims.push_back(dim.value() ? *dim.value() : before.at(dimensionName(input, axis)));
        Integers usual = dims;
        adjust(id, usual);
        if (usual != dims && elementCount(usual).value_or(INT64_MAX) > mostElements)
            return {};
        for (std::size_t axis = 0; axis < dims.size(); ++axis)
            if (!shape[axis].value() && usual[axis] != dims[axis])
                sizes[dimensionName(input, axis)] = usual[axis];
    }
    return sizes == before ? std::nullopt : std::optional(sizes);
}

/// `sides` is a height and a width, or one number for both.
std::optional<Sizes> withPictures(const Model& model, const Sizes& sizes, const Integers& sides) {
    constexpr std::int64_t latentSide = 64;
    return adjusted(model, sizes, [&](ValueId id, Integers& dims) {
        if (const auto height = sides.empty() ? std::nullopt : heightAxisOf(model[id], dims)) {
            const bool isLatent = *height == 2 && dims[1] == 4;
            dims[*height] = isLatent ? latentSide : sides.front();
            dims[*height + 1] = isLatent ? latentSide : sides.back();
        }
    });
}

std::optional<Sizes> withSounds(const Model& model, const Sizes& sizes, std::int64_t samples) {
    return adjusted(model, sizes, [&](ValueId id, Integers& dims) {
        if (isWaveform(model, id, dims))
            dims.back() = samples;
    });
}

/// The length of the model's sequences. Nothing if it has none, or if they differ.
std::optional<std::int64_t> sequenceLength(const Model& model, const Sizes& sizes) {
    std::set<std::int64_t> lengths;
    for (const ValueId id : model[Model::mainGraph].inputs)
        for (std::int64_t axis = 1; axis < model[id].facts.rank().value_or(0); ++axis)
            if (const auto size = sizes.find(dimensionName(model[id], axis));
                size != sizes.end() && roleOf(model[id], axis) == AxisRole::Length)
                lengths.insert(size->second);
    return lengths.size() == 1 ? std::optional(*lengths.begin()) : std::nullopt;
}

} // namespace

std::vector<Sizes> realisticSizes(const Model& model, const Sizes& fixed) {
    using enum AxisRole;
    const Dimensions dimensions(model, fixed);
    const std::vector<Sizes> small = dimensions.candidates(0);
    const Sizes oneOfBatch = dimensions.with(small.front(), Batch, 1);
    const Sizes oneSample = dimensions.with(dimensions.with(oneOfBatch, Length, 64), Past, 64);
    std::vector<Sizes> candidates;
    const auto propose = [&](const std::optional<Sizes>& sizes) {
        if (sizes)
            candidates.push_back(dimensions.constrained(*sizes));
    };
    if (const Sizes step = decoderSizes(model, 1, 128); !step.empty() && fixed.empty())
        candidates.push_back(Dimensions(model, step).candidates(0).front());
    // Ultralytics notes the size that a model was trained at as "imgsz".
    for (const Integers& sides :
         {numbersInMetadata(model, "imgsz"), looksLikeDetector(model) ? Integers{640} : Integers(), Integers{224}})
        propose(withPictures(model, oneSample, sides));
    // A model that streams takes only a short piece of sound, and a state whose open axis is the batch.
    constexpr std::int64_t piece = 512;
    for (const std::int64_t samples : {sampleRateOf(model), piece})
        for (const Sizes& others : {oneSample, dimensions.with(oneOfBatch, Length, 1)})
            propose(withSounds(model, others, samples));
    candidates.push_back(oneSample);
    candidates.append_range(small);
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
    return candidates;
}

Feed realisticInputs(const Model& model, const Sizes& sizes, const Feed& given, InputStyle style) {
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (isSampleRate(model[id]))
            style.settings[model[id].name] = static_cast<double>(sampleRateOf(model));
        else if (const auto length = holdsLengths(model[id]) ? sequenceLength(model, sizes) : std::nullopt)
            style.settings[model[id].name] = static_cast<double>(*length);
    return generateInputs(model, sizes, given, style);
}

} // namespace fuselens
