// Turns the difference between a disturbed result and the exact one into a vector whose squared length is the loss.
// Its elements are hashed into a short sketch, which keeps inner products, since a decoder's scores are too many to
// store for each run.
#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens {

/// A count sketch: each element of a long vector is added to one of these, with a random sign.
using CountSketch = std::vector<float>;

class Deviation {
public:
    static constexpr std::size_t sketchSize = 1 << 16;

    /// With `hasClasses`, the last axis holds class scores and the loss is their KL divergence. Otherwise it is half
    /// the relative squared error. Results that go into one sketch need different seeds.
    Deviation(const Tensor& exact, bool hasClasses, std::uint64_t seed);

    /// Adds nothing, and returns false, if the result has another shape.
    bool addTo(CountSketch& sketch, const Tensor& disturbed) const;

private:
    struct Likely {
        std::uint32_t index = 0;
        float probability = 0;
    };

    void findLikelyClasses(std::int64_t classes);
    void add(CountSketch& sketch, std::size_t index, float number) const;

    Integers dims_;
    std::uint64_t seed_;
    /// For class scores, only those of the likely classes.
    std::vector<float> exact_;
    float gain_ = 0;
    /// For each sample, the classes that count for its divergence.
    std::vector<std::vector<Likely>> likely_;
    bool areProbabilities_ = false;
};

} // namespace fuselens
