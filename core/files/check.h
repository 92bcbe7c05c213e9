#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// What ONNX's full checker finds wrong with the model as it would be exported, or "". Weights are not read.
/// It runs in a child process, and a crash or too much time or memory counts as a complaint.
/// SimplifiedLayerNormalization, which only ONNX Runtime knows, is hidden from it.
std::string checkerComplaint(const Model& model, const Progress& progress = {});

/// The same for each of these nodes alone, with all that we know of its inputs, which is more than the checker finds.
std::string checkerComplaint(const Model& model, const std::vector<NodeId>& nodes, const Progress& progress);

struct Problem {
    std::string text;
    /// None if it concerns the whole model.
    NodeId node;
};

/// Missing weights, and what is wrong with each node; if nothing is, the checker's complaint.
std::vector<Problem> problemsOf(const Model& model, const Progress& progress = {});

} // namespace fuselens
