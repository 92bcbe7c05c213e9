// Writes the STFT of a real signal as a Conv, whose filters are the window times the cosines and sines of each bin.
#include "core/fuse/fusions/parts/fusion_file.h"

#include <numbers>

namespace fuselens::fusions {
namespace {

/// Shorter frames cost little, and for longer ones an FFT is faster. At a length that is no power of 2, ONNX Runtime's
/// STFT is off by up to 0.003, so an exact Conv would change the user's results.
constexpr std::array frameLengths{128.0, 256.0, 512.0};

TensorPtr fourierFilters(const std::vector<double>& window, std::int64_t bins) {
    const std::int64_t length = std::ssize(window);
    const Integers dims{2 * bins, 1, 1, length};
    return Tensor::computed(ElementType::Float32, dims, {}, [=] {
        std::vector<double> filters(2 * bins * length);
        for (std::int64_t bin = 0; bin < bins; ++bin)
            for (const auto [time, weight] : std::views::enumerate(window)) {
                const double turns = static_cast<double>(bin * time % length) / static_cast<double>(length);
                filters[2 * bin * length + time] = weight * std::cos(2 * std::numbers::pi * turns);
                filters[(2 * bin + 1) * length + time] = -weight * std::sin(2 * std::numbers::pi * turns);
            }
        return Tensor::of(ElementType::Float32, dims, filters)->bytes();
    });
}

const BuiltIn<Fusion> stftAsConvFusion([] -> Fusion {
    const Pattern signal = value("signal");
    const Pattern step = constant("step");
    const Pattern window = constant("window");
    const Pattern length = constant("length");
    const Pattern stft = op("STFT", {signal, step, optional(window), optional(length)});
    const auto isReal = [=](const Site& site) -> MaybeObjection {
        const auto rank = site.facts(signal).rank();
        if (rank == 2 || (rank == 3 && site.shape(signal)[2] == 1))
            return {};
        return no(site[signal], "{} must be a real signal", site.name(signal));
    };
    const auto frameWindow = [=](const Site& site) -> std::expected<std::vector<double>, Objection> {
        const double own = site.has(window) ? static_cast<double>(site.facts(window).constant->count()) : 0;
        const double frame = site.has(length) ? site.facts(length).number().value_or(0) : own;
        if (!std::ranges::contains(frameLengths, frame) || (site.has(window) && own != frame))
            return std::unexpected(no(site.result, "the frames of {} must be as long as its window: 128, 256 or 512",
                                      site.nodeName(stft)));
        return site.has(window) ? site.facts(window).constant->numbers()
                                : std::vector(static_cast<std::size_t>(frame), 1.0);
    };
    return {.name = "stft-as-conv",
            .phase = Phase::Tuning,
            .formula = "STFT of a real signal, with short frames",
            .becomes = "a Conv with the cosines and sines of each frequency",
            .avoids = "short_stft",
            .pattern = stft,
            .where = {hasType(signal, {ElementType::Float32}), isReal, isNeverEmpty(signal), isReadable(window),
                      isNumber(
                          step, [](double size) { return size >= 1 && size <= INT32_MAX; }, "positive"),
                      succeeds(frameWindow)},
            .replacement = [=](Rewrite& r) {
                const std::vector<double> weights = *frameWindow(r);
                const std::int64_t frame = std::ssize(weights);
                const std::int64_t bins = r.node(stft).integer("onesided", 1) != 0 ? frame / 2 + 1 : frame;
                const Operand row = r.make("Reshape", {signal, r.ints({0, 1, 1, -1})});
                const Operand spectra = r.make("Conv", {row, r.constant(fourierFilters(weights, bins))},
                                               {{"strides", Integers{1, static_cast<std::int64_t>(r.number(step))}}});
                return r.shapedLike(r.make("Reshape", {r.transposed(spectra, {0, 3, 1, 2}), r.ints({0, 0, bins, 2})}),
                                    stft);
            }};
});

} // namespace
} // namespace fuselens::fusions
