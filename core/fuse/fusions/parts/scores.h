// What happens to attention scores between the two matrix products: scales, masks, the Softmax, Casts and Reshapes.
#pragma once

#include "core/fuse/fusions/parts/heads.h"
#include "core/fuse/match/causal_mask.h"

namespace fuselens::patterns {

/// The highest fill that counts as hiding a key. Old GPT-2 exports use this one.
inline constexpr double maskingScore = -1e4;

/// What a kernel asks of a bias beyond its shape.
enum class BiasForm {
    Any,
    /// The bias is expanded over the batch and the heads too.
    Whole,
    /// For the standard Attention, which gives zeros for a query whose keys are all hidden: by -∞, and in ONNX Runtime
    /// also by the lowest float. A Softmax gives NaN for the first and averages for the second, and so does this bias.
    LikeSoftmax,
};

struct Scores {
    explicit Scores(const Pattern& product);

    Pattern product;
    /// The Tanh with which Gemma 2 limits its scores.
    Pattern capped;
    Pattern masked;
    Pattern softmax = op("Softmax", {masked});
    /// PyTorch turns the NaN of a row that is all -∞ into zeros.
    Pattern withoutNaN = op("Where", {op("IsNaN", {softmax}), 0.0, softmax});
    /// What V is multiplied by.
    Pattern weights;

    /// The number of heads that a Reshape on the way shows, or 0.
    std::int64_t headsShown(const Site& site) const;
    /// Why the steps do not amount to softmax(scale · product + bias) over the last axis, with any cap.
    MaybeObjection objection(const Site& site, const Heads& heads) const;
    /// Whether a mask may differ between the heads.
    bool masksEachHead(const Site& site) const;
    double scale(const Site& site) const;
    /// The c in c · tanh(scale · product / c), or 0 if the scores are not capped.
    double cap(const Site& site) const;
    /// The values that go into the bias.
    std::vector<ValueId> masks(const Site& site) const;
    /// All masks as one added mask, if together they hide just the keys after each query or its window, or none.
    std::optional<CausalMask> causal(const Site& site, const Heads& heads, CausalMask::Padding padding) const;
    /// Makes the bias as the kernels want it: (B or 1)×(N or 1)×S×T. S and T are read off the shapes of `sized`.
    Operand bias(Rewrite& r, const Heads& heads, const std::vector<Operand>& sized, BiasForm form) const;
};

} // namespace fuselens::patterns
