#include "core/shrink/rounding/layer_weights.h"

#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <numeric>

namespace fuselens {

LayerWeights::LayerWeights(const Layer& layer)
    : layer(layer), columnSquares(layer.width), numbers_(floatsOf(*layer.stored)) {
    for (const auto part : numbers_ | std::views::chunk(layer.width * layer.inner))
        if (layer.inner == 1)
            for (auto [sum, weight] : std::views::zip(columnSquares, part))
                sum += weight * weight;
        else
            for (auto [sum, run] : std::views::zip(columnSquares, part | std::views::chunk(layer.inner)))
                sum += std::transform_reduce(run.begin(), run.end(), run.begin(), 0.F);
}

Matrix LayerWeights::rows(std::int64_t first, std::int64_t count, std::int64_t step) const {
    Integers starts;
    for (std::int64_t row = 0; row < count; ++row)
        starts.push_back(startOfRow(layer, first + row * step));
    Matrix some(count, layer.width);
    for (std::int64_t column = 0; column < layer.width; ++column)
        for (auto [weight, start] : std::views::zip(some.column(column), starts))
            weight = numbers_[start + column * layer.inner];
    return some;
}

} // namespace fuselens
