#include "core/shrink/search/deviation.h"

#include "core/base/hash.h"
#include "core/run/measures/quality_meter.h"
#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace fuselens {
namespace {

std::vector<float> asFloats(const Tensor& tensor) {
    return tensor.type == ElementType::Float32 || tensor.type == ElementType::Float16
               ? floatsOf(tensor)
               : std::vector<float>(std::from_range, tensor.numbers());
}

} // namespace

Deviation::Deviation(const Tensor& exact, bool hasClasses, std::uint64_t seed)
    : dims_(exact.dims), seed_(seed), exact_(asFloats(exact)) {
    if (hasClasses && !exact_.empty()) {
        findLikelyClasses(dims_.back());
        return;
    }
    // A mask would be all that counts.
    const auto addSquare = [](double sum, double number) {
        return std::abs(number) < 1e4 ? sum + number * number : sum;
    };
    const double squares = std::ranges::fold_left(exact_, 0.0, addSquare);
    gain_ = static_cast<float>(1 / std::sqrt(2 * (squares > 0 ? squares : 1e8 * static_cast<double>(exact_.size()))));
}

void Deviation::findLikelyClasses(std::int64_t classes) {
    constexpr float furthestBehind = 10;
    areProbabilities_ = sumsToOne(std::span(exact_).first(classes));
    std::vector<float> kept;
    for (std::size_t start = 0; start < exact_.size(); start += classes) {
        const auto scores = std::span(exact_).subspan(start, classes);
        const float top = std::ranges::max(scores);
        const float least = areProbabilities_ ? top * std::exp(-furthestBehind) : top - furthestBehind;
        std::vector<Likely>& likely = likely_.emplace_back();
        float sum = 0;
        for (const auto [index, score] : std::views::enumerate(scores))
            if (score > least) {
                sum += likely.emplace_back(index, areProbabilities_ ? score : std::exp(score - top)).probability;
                kept.push_back(score);
            }
        for (Likely& one : likely)
            one.probability /= sum;
    }
    exact_ = std::move(kept);
    gain_ = 1 / std::sqrt(2 * static_cast<float>(likely_.size()));
}

void Deviation::add(CountSketch& sketch, std::size_t index, float number) const {
    const std::uint64_t hash = mix(seed_, index);
    if (std::isfinite(number))
        sketch[hash % sketchSize] += hash >> 63 != 0 ? gain_ * number : -gain_ * number;
}

bool Deviation::addTo(CountSketch& sketch, const Tensor& disturbed) const {
    if (disturbed.dims != dims_)
        return false;
    const std::vector<float> got = asFloats(disturbed);
    for (std::size_t index = 0; likely_.empty() && index < got.size(); ++index)
        add(sketch, index, got[index] - exact_[index]);
    // For small changes, the divergence is half the variance of the changes in score, weighted by the probabilities.
    std::size_t next = 0;
    for (const auto [sample, likely] : std::views::enumerate(likely_)) {
        std::vector<float> changes;
        float mean = 0;
        for (const auto [index, probability] : likely) {
            const float change = got[sample * dims_.back() + index] - exact_[next + changes.size()];
            mean += probability * changes.emplace_back(areProbabilities_ ? change / probability : change);
        }
        for (const auto [one, change] : std::views::zip(likely, changes))
            add(sketch, next++, std::sqrt(one.probability) * (change - mean));
    }
    return true;
}

} // namespace fuselens
