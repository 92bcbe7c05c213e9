// Prepares pictures for a model. Resizing is ONNX's Resize with antialiasing, which is the filter of Pillow.
#include "core/run/inputs/media.h"
#include "core/run/inputs/picture_settings.h"
#include "core/run/inputs/preparing_graph.h"
#include "core/run/inputs/reader.h"

#include <algorithm>

namespace fuselens {
namespace {

/// Where a picture's axes lie in an input, which may have a batch axis in front of them.
struct PictureLayout {
    /// Nothing unless the input could take a picture.
    static std::optional<PictureLayout> of(const Value& input) {
        const std::int64_t rank = input.facts.rank().value_or(0);
        const ElementType type = input.facts.type;
        if (input.stored || isMask(input) || rank < 3 || rank > 4 || (!isFloating(type) && type != ElementType::UInt8))
            return {};
        const Dim& first = (*input.facts.shape)[rank - 3];
        const Dim& last = input.facts.shape->back();
        for (const std::int64_t channels : {3, 1, 4})
            if ((first == channels || last == channels) && (rank == 4 || channels == 3))
                return PictureLayout{channels, first != channels};
        if (rank == 4 && (!first.value() || mentions(last.name(), {"channel"})))
            return PictureLayout{3, mentions(last.name(), {"channel"})};
        return {};
    }

    std::int64_t channels = 3;
    bool areChannelsLast = false;
};

/// Takes the centre of uint8 [channels, height, width]. What lies outside the picture is black.
Tensor croppedTo(const Tensor& pixels, PictureSettings::Sides crop) {
    const std::int64_t height = pixels.dims[1];
    const std::int64_t width = pixels.dims[2];
    const std::int64_t top = (height - crop[0]) >> 1;
    const std::int64_t left = (width - crop[1]) >> 1;
    const auto& all = std::get<std::string>(pixels.data);
    std::string part(pixels.dims[0] * crop[0] * crop[1], '\0');
    for (std::int64_t channel = 0; channel < pixels.dims[0]; ++channel)
        for (std::int64_t y = std::max(top, 0Z); y < std::min(top + crop[0], height); ++y)
            all.copy(&part[(channel * crop[0] + y - top) * crop[1] + std::max(-left, 0Z)], std::min(crop[1], width),
                     (channel * height + y) * width + std::max(left, 0Z));
    return {ElementType::UInt8, {pixels.dims[0], crop[0], crop[1]}, std::move(part)};
}

class PictureReader final : public SampleReader {
public:
    explicit PictureReader(const Context& context) : SampleReader(context) {
        const auto fitsChannels = [this](const std::vector<double>& numbers) {
            return numbers.size() == 1 || std::ssize(numbers) == layout_.channels;
        };
        if (!fitsChannels(settings_.mean) || !fitsChannels(settings_.deviation))
            throw misfit(
                formatted("normalises {} channels", std::max(settings_.mean.size(), settings_.deviation.size())));
        if (!isFloating(context.input.facts.type) &&
            (settings_.scale != 1 || settings_.mean != std::vector{0.0} || settings_.deviation != std::vector{1.0}))
            throw misfit("gives floats");
        // A pixel has only 256 values, so each channel's results are worked out once.
        std::vector<double> results;
        for (std::int64_t channel = 0; channel < layout_.channels; ++channel)
            for (int value = 0; value < 256; ++value)
                results.push_back((value * settings_.scale - settings_.mean[channel % settings_.mean.size()]) /
                                  settings_.deviation[channel % settings_.deviation.size()]);
        table_ = Tensor::of(context.input.facts.type, {layout_.channels, 256}, results);
    }

    std::vector<Sample> read(const std::filesystem::path& file) override {
        Tensor pixels = resized(decoder_.picture(file, layout_.channels));
        if (settings_.crop != PictureSettings::Sides())
            pixels = croppedTo(pixels, settings_.crop);
        for (const auto [fixed, side] : std::views::zip(wantedSides({}), pixels.dims | std::views::drop(1)))
            if (fixed > 0 && fixed != side)
                throw misfit(formatted("gives a picture of {}×{}", pixels.dims[1], pixels.dims[2]));
        const TensorPtr picture = spooled(pixels, context_.spool);
        Feed feed = masksFor(*picture);
        feed[context_.input.name] = normalised(picture);
        return {{feed, {.picture = picture}}};
    }

    std::string description(std::size_t count) const override {
        return formatted("{}, as {} says: {}", counted(count, "picture"), settings_.source, settings_.text());
    }

private:
    Error misfit(const std::string& what) const {
        return Error("{} {}, and the input {} is {}. Choose other settings with --preprocess", settings_.source, what,
                     quote(context_.input.name), printable(context_.input.facts.text()));
    }

    /// The sides that the input or else `dims` fixes.
    PictureSettings::Sides wantedSides(const Sizes& dims) const {
        const std::size_t height = context_.input.facts.shape->size() - (layout_.areChannelsLast ? 3 : 2);
        return {sizeOfAxis(height, dims), sizeOfAxis(height + 1, dims)};
    }

    Tensor resized(Tensor pixels) const {
        constexpr std::int64_t mostPixels = 1 << 28;
        const auto [height, width] = settings_.resized({pixels.dims[1], pixels.dims[2]});
        const Integers dims{layout_.channels, height, width};
        if (dims == pixels.dims)
            return pixels;
        if (height * width > mostPixels)
            throw UnreadableFile("resized, it would be {}×{}", height, width);
        pixels.dims.insert(pixels.dims.begin(), 1);
        Outputs outputs = resize_.run({{"pixels", std::make_shared<Tensor>(std::move(pixels))},
                                       {"sizes", Tensor::of({1, layout_.channels, height, width})}},
                                      context_.options.progress.as("Reading the inputs"));
        return {ElementType::UInt8, dims, std::move(outputs.at(0).data)};
    }

    /// The input is computed from the pixels whenever a run reads it, since they take a quarter of the room.
    TensorPtr normalised(const TensorPtr& picture) const {
        Integers dims = picture->dims;
        if (layout_.areChannelsLast)
            std::ranges::rotate(dims, dims.begin() + 1);
        if (context_.input.facts.rank() == 4)
            dims.insert(dims.begin(), 1);
        const bool isReversed = settings_.isBgr && layout_.channels == 3;
        return Tensor::computed(table_->type, dims, {}, [picture, table = table_, layout = layout_, isReversed] {
            const std::string pixels = picture->bytes();
            const std::string results = table->bytes();
            const std::size_t width = bitsOf(table->type) / 8;
            const std::size_t channels = layout.channels;
            const std::size_t area = pixels.size() / channels;
            std::string bytes(pixels.size() * width, '\0');
            for (std::size_t channel = 0; channel < channels; ++channel) {
                const std::size_t target = isReversed ? 2 - channel : channel;
                for (std::size_t index = 0; index < area; ++index) {
                    const std::size_t place =
                        layout.areChannelsLast ? index * channels + target : target * area + index;
                    const auto value = static_cast<unsigned char>(pixels[channel * area + index]);
                    results.copy(&bytes[place * width], width, (channel * 256 + value) * width);
                }
            }
            return bytes;
        });
    }

    /// A detector's mask of real pixels, of which there are no others.
    Feed masksFor(const Tensor& picture) const {
        Feed masks;
        for (const ValueId id : context_.model[Model::mainGraph].inputs)
            if (const Value& mask = context_.model[id];
                mentions(mask.name, {"pixel_mask"}) && mask.facts.rank() == 3 && isNumeric(mask.facts.type)) {
                const Shape& shape = *mask.facts.shape;
                const Integers dims{1, shape[1].value().value_or(picture.dims[1]),
                                    shape[2].value().value_or(picture.dims[2])};
                masks[mask.name] = Tensor::computed(mask.facts.type, dims, {}, [dims, type = mask.facts.type] {
                    return Tensor::of(type, dims, std::vector(dims[1] * dims[2], 1.0))->bytes();
                });
            }
        return masks;
    }

    const PictureLayout layout_ = *PictureLayout::of(context_.input);
    const PictureSettings settings_ = PictureSettings::of(context_.publisher, wantedSides(context_.options.dims));
    const LoadedModel resize_ = preparingGraph(formatted(
        R"(g (uint8[1,c,h,w] pixels, int64[4] sizes) => (uint8[1,c,y,x] resized) {{
            resized = Resize <mode = "{}", {}> (pixels, , , sizes) }})",
        settings_.filter,
        settings_.filter == "nearest" ? R"(nearest_mode = "round_prefer_ceil")"
                                      : "antialias = 1, exclude_outside = 1, cubic_coeff_a = -0.5"));
    MediaDecoder decoder_{context_.options.progress};
    /// For each channel and each value of a pixel, the element of the input.
    TensorPtr table_;
};

} // namespace

std::vector<ValueId> inputsForPictures(const Model& model) {
    std::vector<ValueId> ids = model[Model::mainGraph].inputs;
    std::erase_if(
        ids, [&](ValueId id) { return !PictureLayout::of(model[id]) || mentions(model[id].name, {"past", "cache"}); });
    return ids;
}

std::unique_ptr<SampleReader> pictureReader(const SampleReader::Context& context) {
    return std::make_unique<PictureReader>(context);
}

} // namespace fuselens
