// The weights of one layer in memory, seen as the matrix that layers.h describes.
#pragma once

#include "core/shrink/layers.h"
#include "core/shrink/rounding/matrix.h"

namespace fuselens {

class LayerWeights {
public:
    explicit LayerWeights(const Layer& layer);

    /// Where the first weight of a row lies among the stored ones. The next lie `inner` apart.
    static std::int64_t startOfRow(const Layer& layer, std::int64_t row) {
        return row / layer.inner * layer.width * layer.inner + row % layer.inner;
    }
    /// `count` rows from `first` on, each `step` after the one before.
    Matrix rows(std::int64_t first, std::int64_t count, std::int64_t step = 1) const;

    const Layer& layer;
    /// The sum of the squares in each column.
    std::vector<float> columnSquares;

private:
    std::vector<float> numbers_;
};

} // namespace fuselens
