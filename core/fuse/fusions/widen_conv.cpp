// Lets a Conv with few filters compute several neighbouring results at once, so that it fills the vector registers.
//
// Each filter is stored `factor` times, each copy shifted by one more stride and padded with zeros, and the stride
// grows by that factor. For example, the filter [a b c] with a factor of 2 becomes [a b c 0] and [0 a b c] with a
// stride of 2. The first gives the even results and the second the odd ones, and a Transpose interleaves them.
#include "core/fuse/fusions/parts/convolution.h"
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"

namespace fuselens::fusions {
namespace {

struct Widening {
    /// 2 for the rows, or 3 for the columns.
    std::size_t axis = 0;
    std::int64_t factor = 1;
    /// The number of results along the axis, before and after.
    std::int64_t results = 0;
    std::int64_t steps = 0;
    /// The length of the widened filters along the axis.
    std::int64_t length = 0;
};

/// The widening with the largest expected gain. Nothing unless that gain outweighs the cost of interleaving.
std::optional<Widening> bestWidening(const Integers& weights, const Shape& result, const ConvSettings& settings) {
    constexpr std::int64_t mostWeights = 1 << 18;
    std::optional<Widening> best;
    double bestGain = 1.6;
    // A Conv with 16 or 32 filters takes this many times as long as one with up to 8.
    for (const auto& [filters, cost] : {std::pair{16, 1.1}, {32, 1.5}})
        for (const std::size_t axis : {2, 3}) {
            const std::int64_t factor = filters / weights[0];
            const std::int64_t results = result[axis].value().value_or(0);
            const Widening way{axis, factor, results, (results + factor - 1) / factor,
                               weights[axis] + (factor - 1) * settings.strides[axis - 2]};
            // Threads share the work by rows, so enough of those must be left.
            if (way.steps < (axis == 2 ? 8 : 1) || settings.dilations[axis - 2] != 1 ||
                way.length > mostWeights / (filters * weights[1] * weights[5 - axis]))
                continue;
            const double gain = static_cast<double>(results * weights[axis]) /
                                static_cast<double>(way.steps * way.length) / cost *
                                (axis == 2 ? 1 : 0.95); // whole rows are quicker to interleave
            if (gain > bestGain) {
                bestGain = gain;
                best = way;
            }
        }
    return best;
}

TensorPtr shiftedCopies(const TensorPtr& weights, const Widening& way, std::int64_t stride) {
    Integers dims = weights->dims;
    dims[0] *= way.factor;
    dims[way.axis] = way.length;
    return Tensor::computed(weights->type, dims, {weights}, [=] {
        const Integers& old = weights->dims;
        const std::int64_t shift = stride * (way.axis == 2 ? dims[3] : 1);
        std::vector<double> copies(elementCount(dims).value());
        for (const auto [index, number] : std::views::enumerate(weights->numbers())) {
            const std::int64_t plane = index / (old[2] * old[3]);
            const std::int64_t place = index / old[3] % old[2] * dims[3] + index % old[3];
            for (std::int64_t copy = 0; copy < way.factor; ++copy) {
                const std::int64_t filter = plane / old[1] * way.factor + copy;
                copies[(filter * old[1] + plane % old[1]) * dims[2] * dims[3] + place + copy * shift] = number;
            }
        }
        return Tensor::of(weights->type, dims, copies)->bytes();
    });
}

/// Moves the copies of each filter from the channels to the widened axis, and drops the results beyond its end.
Operand interleaved(Rewrite& r, const Operand& wide, const Widening& way) {
    Shape shape = r.factsOf(wide).shape.value();
    shape[1] = shape[1] / way.factor;
    const Shape split{shape[0], shape[1], way.factor, shape[2], shape[3]};
    shape[way.axis] = way.steps * way.factor;
    const Operand whole =
        r.arranged(wide, {split, way.axis == 2 ? Integers{0, 1, 3, 2, 4} : Integers{0, 1, 3, 4, 2}, shape});
    return shape[way.axis] == way.results ? whole : r.sliced(whole, {{way.axis, Cut{0, way.results}}});
}

const BuiltIn<Fusion> widenConvFusion([] -> Fusion {
    const Layer layer;
    const auto settings = [=](const Site& site) { return ConvSettings::of(site, layer.conv); };
    const auto isNarrowAndCostly = [=](const Site& site) -> MaybeObjection {
        const Integers dims = site.facts(layer.weights).sizes().value_or(Integers(4));
        const Shape& result = site.shape(layer.conv);
        const std::int64_t taps = dims[1] * dims[2] * dims[3];
        // The quick kernels take fewer than 8 channels as they are, and more only four at a time.
        if (dims[0] >= 1 && dims[0] <= 8 && (dims[1] < 8 || dims[1] % 4 == 0) && taps >= 9 &&
            site.node(layer.conv).integer("group", 1) == 1 && (result[2] * result[3] * taps).magnitudeAt(64) >= 1 << 15)
            return {};
        return no(site.result, "{} must be a costly Conv with at most 8 filters", site.nodeName(layer.conv));
    };
    const auto widening = [=](const Site& site) -> std::expected<Widening, Objection> {
        if (const auto way =
                bestWidening(site.facts(layer.weights).constant->dims, site.shape(layer.conv), *settings(site)))
            return *way;
        Objection objection =
            no(site.result, "no axis of {} has a fixed size along which widening would pay", site.nodeName(layer.conv));
        objection.isUnknown = !site.shape(layer.conv)[2].value() || !site.shape(layer.conv)[3].value();
        return std::unexpected(objection);
    };
    return {.name = "widen-conv",
            .phase = Phase::Tuning,
            .formula = "a Conv with at most 8 filters",
            .becomes = "a Conv with 16 or 32, which gives several neighbouring results in each step",
            .avoids = "narrow_conv",
            .pattern = layer.conv,
            .given = {hasRank(layer.weights, 4), hasRank(layer.conv, 4), hasType(layer.weights, {ElementType::Float32}),
                      isNarrowAndCostly},
            .where = {layer.isPlain(layer.conv), succeeds(settings), isNeverEmpty(layer.conv), succeeds(widening)},
            .replacement = [=](Rewrite& r) {
                const Widening way = *widening(r);
                ConvSettings wide = *settings(r);
                const std::int64_t stride = wide.strides[way.axis - 2];
                wide.strides[way.axis - 2] *= way.factor;
                wide.pads[way.axis] += (way.steps * way.factor - way.results) * stride;
                std::vector<double> biases;
                for (const double bias : layer.biases(r, layer.conv))
                    biases.insert(biases.end(), way.factor, bias);
                const Operand weights = r.constant(shiftedCopies(r.facts(layer.weights).constant, way, stride));
                const Operand bias = r.constant(Tensor::of(ElementType::Float32, {std::ssize(biases)}, biases));
                return interleaved(r, wide.make(r, layer.conv, {layer.x, weights, bias}), way);
            }};
});

} // namespace
} // namespace fuselens::fusions
