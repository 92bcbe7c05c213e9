// Validates a model with ONNX's checker. The checker runs in a child process, and a crash or the use of too much time
// or memory counts as a complaint.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// What ONNX's full checker finds wrong with the model as it would be exported, or "". Weights are not read.
/// SimplifiedLayerNormalization, which only ONNX Runtime knows, is hidden from the checker.
std::string checkerComplaint(const Model& model, const Progress& progress = {});

/// Checks each of the nodes in isolation, with the input types and shapes that we infer. Those are more precise than
/// the checker's own, so this finds more.
std::string checkerComplaint(const Model& model, const std::vector<NodeId>& nodes, const Progress& progress);

struct Problem {
    std::string text;
    /// None if the problem concerns the whole model.
    NodeId node;
};

/// Lists invalid nodes and missing weights files. If no node is invalid, the checker is asked as well.
std::vector<Problem> problemsOf(const Model& model, const Progress& progress = {});

} // namespace fuselens
