// Changes in the meaning of standard operators between opsets that libonnx's converter misses or does not report.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Whether an AveragePool that counts its padding may get an input that is narrower than its window.
bool mayDivideByWholeWindow(const Model& model, const Node& pool);

bool hasOtherVersionAt(const Node& node, int opset);

/// Why a node whose operator has changed cannot be written for `opset` with the same meaning, or "".
std::string obstacleToConversion(const Model& model, const Node& node, int opset);

/// Adds the attributes that the converter forgets. `node` is part of its result for the operator `original`.
void correctConvertedNode(onnx::NodeProto& node, std::string_view original, int from, int to);

/// Our own conversion of a node that the converter gets wrong, as ONNX text over "in0"… and "out0"…, or "".
std::string ownConversionOf(const Model& model, const Node& node, int opset);

} // namespace fuselens
