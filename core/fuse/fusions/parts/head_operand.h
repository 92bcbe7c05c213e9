// Finds the tensor behind one of Q, K and V that a fused operator can take, with its heads merged or split.
#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

/// Whether a factor can go into the fused operators' scale, which is a positive float32, together with a few others.
bool fitsScale(double factor);

class HeadOperand {
public:
    /// `split` is B×N×S×H, or B×N×H×S if `isTransposed`.
    HeadOperand(const Model& model, std::vector<View> views, Shape split, bool isTransposed);
    /// For a value of the shape B×N×S×H.
    static HeadOperand of(const Model& model, ValueId value);

    ValueId earliest() const { return views_.back().source; }
    std::int64_t repeats() const { return isBroadcast() ? *split_[1].value() : views_.back().order.repeats(); }

    // These are about the layout B×S×N·H if `isMerged`, and else B×N×S×H. Of each `repeats` equal heads, one is kept.
    /// The view whose source has that layout already. Null if there is none.
    const View* sourceOf(bool isMerged, std::int64_t repeats) const;
    /// How many nodes the layout adds, minus the nodes that it bypasses.
    int cost(bool isMerged, std::int64_t repeats) const;
    /// The operand in that layout. Factors that it bypasses go into `scale`.
    Operand take(Rewrite& r, bool isMerged, std::int64_t repeats, double& scale) const;

private:
    Arrangement form(bool isMerged, std::int64_t repeats) const;
    /// Whether one key head is broadcast to all query heads, without being repeated.
    bool isBroadcast() const { return product(*model_[views_.front().source].facts.shape) != product(split_); }

    const Model& model_;
    Shape split_;
    bool isTransposed_;
    std::vector<View> views_;
};

} // namespace fuselens::patterns
