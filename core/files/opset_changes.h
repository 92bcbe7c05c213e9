// What the standard operators came to mean in later opsets, where libonnx's converter does not know or say.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Whether an AveragePool that counts its padding may get an input that is narrower than its window.
bool mayDivideByWholeWindow(const Model& model, const Node& pool);

/// Whether the node's operator has another version at `opset`.
bool hasOtherVersionAt(const Node& node, int opset);

/// Why the node, whose operator has changed, cannot be written for `opset` with the same meaning, or "".
std::string obstacleToConversion(const Model& model, const Node& node, int opset);

/// Makes up for what the converter overlooks in a node that it gives for an `original` operator.
void correctConvertedNode(onnx::NodeProto& node, std::string_view original, int from, int to);

/// ONNX text for a node that the converter gets wrong, reading "in0"… and giving "out0"…. "" for all others.
std::string ownConversionOf(const Model& model, const Node& node, int opset);

} // namespace fuselens
