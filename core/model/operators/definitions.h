// Expansions into standard operators: for fused operators, and for newer standard ones whose function body in the
// specification is missing or unwieldy.
#pragma once

#include "core/model/operators/formula.h"

namespace fuselens::definitions {

// Pieces for other definitions. They use the standard's fused operator if the opset has it.
ValueId geluOf(Formula& f, ValueId x, bool isTanh = false);
ValueId layerNormOf(Formula& f, ValueId x, ValueId gamma, ValueId beta, float epsilon);

// layer_definitions.cpp
Definition gelu(Formula& f);
Definition biasGelu(Formula& f);
Definition fastGelu(Formula& f);
Definition quickGelu(Formula& f);
Definition biasAdd(Formula& f);
/// Stays accurate near 0.
Definition log1pOrExpm1(Formula& f);
Definition trilu(Formula& f);
Definition layerNorm(Formula& f);
Definition rmsNorm(Formula& f);
Definition skipLayerNorm(Formula& f);
Definition skipRmsNorm(Formula& f);
Definition embedLayerNorm(Formula& f);
Definition fusedMatMul(Formula& f);
Definition withActivation(Formula& f);
Definition nhwcConv(Formula& f);
Definition dynamicQuantizeMatMul(Formula& f);
Definition matMulIntegerToFloat(Formula& f);
Definition matMulNBits(Formula& f);
Definition gatherBlockQuantized(Formula& f);
Definition mixtureOfExperts(Formula& f);

// attention_definitions.cpp
Definition packedAttention(Formula& f);
Definition multiHeadAttention(Formula& f);
Definition groupQueryAttention(Formula& f);
Definition rotaryEmbedding(Formula& f);

} // namespace fuselens::definitions
