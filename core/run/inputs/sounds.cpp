// Prepares sound for a model, as a waveform or as Whisper's log-mel spectrogram. A long recording gives several
// samples.
#include "core/base/json.h"
#include "core/run/inputs/media.h"
#include "core/run/inputs/preparing_graph.h"
#include "core/run/inputs/reader.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fuselens {
namespace {

struct SoundSettings {
    static SoundSettings of(const Publisher& publisher) {
        const auto file = publisher.settings({"preprocessor_config.json"});
        if (!file)
            throw publisher.noSettings("sound becomes", "preprocessor_config.json",
                                       R"(. For a plain waveform it needs only {"sampling_rate": 16000})");
        SoundSettings settings{printable(file->string(), 1000)};
        withSettings(*file, [&](const Json& json) { settings.take(json); });
        return settings;
    }

    void take(const Json& json) {
        const auto number = [&](const char* key, std::int64_t usual, std::int64_t most) {
            if (const double value = json.value(key, static_cast<double>(usual));
                value >= 1 && value <= static_cast<double>(most))
                return static_cast<std::int64_t>(value);
            throw Error("it needs a {} from 1 to {}", key, most);
        };
        const std::string extractor = json.value("feature_extractor_type", "");
        rate = number("sampling_rate", 0, 384'000);
        if (extractor == "WhisperFeatureExtractor") {
            bands = number("feature_size", 80, 1024);
            window = number("n_fft", 400, 8192);
            hop = number("hop_length", 160, window);
            seconds = number("chunk_length", seconds, 600);
        } else if (json.value("feature_size", 1) != 1 || json.contains("num_mel_bins")) {
            throw Error("Fuselens prepares only waveforms and Whisper's features, and not those of {}. Prepare the "
                        "sound yourself, and give it as arrays",
                        extractor.empty() ? "this file" : printable(extractor));
        } else {
            normalises = json.value("do_normalize", extractor == "Wav2Vec2FeatureExtractor");
        }
    }

    std::string source;
    std::int64_t rate = 0;
    /// The longest piece.
    std::int64_t seconds = 30;
    /// Whether each piece gets a mean of 0 and a variance of 1.
    bool normalises = false;
    /// For a spectrogram: its mel bands, and the length and step of its frames. A waveform has no bands.
    std::int64_t bands = 0;
    std::int64_t window = 0;
    std::int64_t hop = 0;
};

/// Slaney's mel scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
double hertzOfMel(double mel) {
    return mel < 15 ? mel * 200 / 3 : 1000 * std::pow(6.4, (mel - 15) / 27);
}

double melOfHertz(double hertz) {
    return hertz < 1000 ? hertz * 3 / 200 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
}

/// Triangular filters of equal area up to 8 kHz, as [bands, frequencies].
TensorPtr melFilters(const SoundSettings& settings) {
    const std::int64_t frequencies = settings.window / 2 + 1;
    const auto edge = [&](std::int64_t index) {
        return hertzOfMel(melOfHertz(8000) * static_cast<double>(index) / static_cast<double>(settings.bands + 1));
    };
    std::vector<double> weights;
    for (std::int64_t band = 0; band < settings.bands; ++band) {
        const auto [low, centre, high] = std::array{edge(band), edge(band + 1), edge(band + 2)};
        for (std::int64_t bin = 0; bin < frequencies; ++bin) {
            const double hertz = static_cast<double>(bin * settings.rate) / static_cast<double>(settings.window);
            const double height = std::min((hertz - low) / (centre - low), (high - hertz) / (high - centre));
            weights.push_back(std::max(height, 0.0) * 2 / (high - low));
        }
    }
    return Tensor::of(ElementType::Float32, {settings.bands, frequencies}, weights);
}

/// The kernels of a Conv that computes a Fourier transform under a Hann window: all cosines, and then all sines.
TensorPtr fourierKernels(std::int64_t window) {
    const std::int64_t frequencies = window / 2 + 1;
    const double turn = 2 * std::numbers::pi / static_cast<double>(window);
    std::vector<double> weights;
    for (const double phase : {0.0, std::numbers::pi / 2})
        for (std::int64_t bin = 0; bin < frequencies; ++bin)
            for (std::int64_t time = 0; time < window; ++time)
                weights.push_back((1 - std::cos(turn * static_cast<double>(time))) / 2 *
                                  std::cos(turn * static_cast<double>(bin * time) + phase));
    return Tensor::of(ElementType::Float32, {2 * frequencies, 1, window}, weights);
}

/// The power in each band, in bels. It is cut off 8 below its peak, and brought to about -1 to 1.
constexpr auto logMelGraph = R"(
    g (float[1,1,n] wave, float[k,1,w] kernels, float[b,f] filters) => (float[1,b,t] features)
    <int64[6] pads = {{0, 0, {0}, 0, 0, {1}}}, float least = {{1e-10}}, float ln10 = {{2.302585093}}, float range = {{8}},
     float four = {{4}}> {{
        padded = Pad <mode = "reflect"> (wave, pads)
        parts = Conv <strides = [{2}]> (padded, kernels)
        squares = Mul(parts, parts)
        real, imaginary = Split <axis = 1, num_outputs = 2> (squares)
        power = Add(real, imaginary)
        mel = MatMul(filters, power)
        positive = Max(mel, least)
        logarithm = Log(positive)
        bels = Div(logarithm, ln10)
        peak = ReduceMax(bels)
        floor = Sub(peak, range)
        cut = Max(bels, floor)
        shifted = Add(cut, four)
        features = Div(shifted, four)
    }})";

/// The axis of time in an input for a waveform: the longest, or else the last that is open.
std::size_t timeAxisOf(const Shape& shape) {
    const auto length = [&](std::size_t axis) { return std::pair(shape[axis].value().value_or(100), axis); };
    return std::ranges::max(std::views::iota(0UZ, shape.size()), {}, length);
}

class SoundReader final : public SampleReader {
public:
    explicit SoundReader(const Context& context) : SampleReader(context) {
        const Shape& shape = *context.input.facts.shape;
        if (settings_.bands > 0) {
            length_ = settings_.seconds * settings_.rate;
            dims_ = {1, settings_.bands, length_ / settings_.hop};
            weights_ = {{"kernels", fourierKernels(settings_.window)}, {"filters", melFilters(settings_)}};
            // One element less of padding at the end drops the last frame, as Whisper does.
            logMel_ =
                preparingGraph(formatted(logMelGraph, settings_.window / 2, settings_.window / 2 - 1, settings_.hop));
        } else {
            length_ = sizeOfAxis(timeAxisOf(shape), context.options.dims);
            dims_.assign(shape.size(), 1);
            dims_[timeAxisOf(shape)] = length_;
        }
        const auto fits = [](const Dim& wanted, std::int64_t size) { return wanted.value().value_or(size) == size; };
        if (!std::ranges::equal(shape | std::views::drop(1), dims_ | std::views::drop(1), fits))
            throw Error("{} gives {}, and the input {} is {}. Choose other settings with --preprocess",
                        settings_.source, logMel_ ? shapeText(Shape(std::from_range, dims_)) : "a waveform",
                        quote(context.input.name), printable(context.input.facts.text()));
    }

    std::vector<Sample> read(const std::filesystem::path& file) override {
        const Tensor whole = decoder_.sound(file, settings_.rate);
        // Pieces of an open length are equally long, since a model may refuse a short remainder.
        const std::int64_t longest = length_ > 0 ? length_ : settings_.seconds * settings_.rate;
        const std::int64_t pieces = (whole.count() + longest - 1) / longest;
        const std::int64_t step = length_ > 0 ? length_ : (whole.count() + pieces - 1) / pieces;
        std::vector<Sample> samples;
        for (std::int64_t start = 0; start < whole.count() && samples.size() < context_.options.enough; start += step) {
            const std::int64_t count = std::min(step, whole.count() - start);
            const Tensor piece{
                ElementType::Float32, {count}, whole.bytes(start * sizeof(float), count * sizeof(float))};
            const double time = static_cast<double>(start) / static_cast<double>(settings_.rate);
            samples.push_back({feedFor(piece.numbers()),
                               {.name = pieces > 1 ? formatted(", from {:.1f} s", time) : "",
                                .sound = spooled(piece, context_.spool)}});
        }
        return samples;
    }

    std::string description(std::size_t count) const override {
        return formatted("{} of sound, as {} says: mono at {} Hz{}{}", counted(count, "piece"), settings_.source,
                         settings_.rate, settings_.normalises ? ", normalised" : "",
                         logMel_ ? formatted(", as {} log-mel bands", settings_.bands) : "");
    }

private:
    static void normalise(std::vector<double>& wave) {
        const auto count = static_cast<double>(wave.size());
        for (const double mean = std::reduce(wave.begin(), wave.end()) / count; double& value : wave)
            value -= mean;
        const double variance = std::inner_product(wave.begin(), wave.end(), wave.begin(), 0.0) / count;
        for (double& value : wave)
            value /= std::sqrt(variance + 1e-7);
    }

    Feed feedFor(std::vector<double> wave) {
        if (settings_.normalises)
            normalise(wave);
        std::vector mask(wave.size(), 1.0);
        const std::int64_t length = length_ > 0 ? length_ : std::ssize(wave);
        wave.resize(length);
        mask.resize(length);
        Integers dims = dims_;
        std::ranges::replace(dims, 0, length);
        if (logMel_) {
            Feed feed = weights_;
            feed["wave"] = Tensor::of(ElementType::Float32, {1, 1, length}, wave);
            wave = logMel_->run(feed, context_.options.progress.as("Reading the inputs")).at(0).numbers();
        }
        Feed feed{{context_.input.name, spooled(*Tensor::of(context_.input.facts.type, dims, wave), context_.spool)}};
        for (const ValueId id : context_.model[Model::mainGraph].inputs) {
            const Value& input = context_.model[id];
            if (input.stored || !isNumeric(input.facts.type))
                continue;
            if (!logMel_ && input.name == "attention_mask" && input.facts.rank() == 2)
                feed[input.name] = spooled(*Tensor::of(input.facts.type, {1, length}, mask), context_.spool);
            if (isSampleRate(input) && input.facts.sizes().and_then(elementCount) == 1)
                feed[input.name] =
                    Tensor::of(input.facts.type, *input.facts.sizes(), {static_cast<double>(settings_.rate)});
        }
        return feed;
    }

    const SoundSettings settings_ = SoundSettings::of(context_.publisher);
    MediaDecoder decoder_{context_.options.progress};
    /// The length to which each piece is padded, and the shape of the input. A length of 0 is open.
    std::int64_t length_ = 0;
    Integers dims_;
    std::optional<LoadedModel> logMel_;
    Feed weights_;
};

} // namespace

std::vector<ValueId> inputsForSound(const Model& model) {
    std::vector<ValueId> ids = model[Model::mainGraph].inputs;
    std::erase_if(ids, [&](ValueId id) {
        const Value& input = model[id];
        const std::int64_t rank = input.facts.rank().value_or(0);
        return input.stored || isMask(input) || !isFloating(input.facts.type) || rank < 1 || rank > 3 ||
               mentions(input.name, {"state", "past", "cache"}) ||
               input.facts.sizes().and_then(elementCount).value_or(100) < 100;
    });
    return ids;
}

std::unique_ptr<SampleReader> soundReader(const SampleReader::Context& context) {
    return std::make_unique<SoundReader>(context);
}

} // namespace fuselens
