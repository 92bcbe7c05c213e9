#include "core/fuse/order.h"

#include <algorithm>

namespace fuselens {

int rankOfBuiltIn(std::string_view fusion) {
    // One list for each phase. Users' rules state their ranks among these, so add new names at the end.
    static const std::vector<std::vector<std::string_view>> phases{
        {"gelu", "fast-gelu", "layer-norm", "layer-norm-nchw", "layer-norm-tf", "rms-norm", "group-norm", "quick-gelu",
         "hard-swish", "hard-sigmoid", "mish", "softmax"},
        {"constant-if", "reshape", "constant-fold", "cleanup", "sequences", "reductions", "zero-state", "conv-size"},
        {"conv-batch-norm", "rotary-embedding", "attention", "rotary-layout", "attention-layout"},
        {"qordered-gelu", "qordered-layer-norm", "bias-split-gelu", "bias-gelu", "embed-layer-norm", "skip-layer-norm"},
        {"group-query-attention", "slices-in-a-row", "slices-to-split", "transposes", "pad-into-window",
         "scale-after-layer", "gemm", "scale-before-conv", "scales-in-a-row", "nested-concats", "one-hot-lookup",
         "convs-in-a-row", "residual-gate", "nan-guard", "clip", "one-token"},
        {"sum-before-norm", "stft-as-conv", "conv-2d", "widen-conv", "scale-as-batch-norm", "inner-softmax"},
    };
    for (const auto& names : phases)
        if (const auto found = std::ranges::find(names, fusion); found != names.end())
            return static_cast<int>(found - names.begin()) + 1;
    return 0;
}

const std::vector<OrderConstraint>& orderConstraints() {
    static const std::vector<OrderConstraint> constraints{
        {"gelu", "scale-before-conv",
         "The factor 1/2 of a GELU would be folded into the weights of the next Conv, and the rest is no GELU."},
        {"layer-norm", "rms-norm",
         "The second half of a layer norm is an RMS norm of the centred value, and would be fused as one."},
        {"reshape", "cleanup",
         "In a decoder with a cache, chains of Reshapes shorten further once their targets are constant."},
        {"reshape", "rotary-embedding",
         "In a decoder with a cache, the attention after an early RotaryEmbedding is no longer recognised."},
    };
    return constraints;
}

} // namespace fuselens
