#pragma once

#include "core/graph/model.h"

namespace fuselens {

/// What ONNX's full checker finds wrong with the model as it would be exported, or "". Weights are not read.
std::string checkerComplaint(const Model& model);

struct Problem {
    std::string text;
    /// None if it concerns the whole model.
    NodeId node;
};

/// Missing weights, and what is wrong with each node; if nothing is, the checker's complaint.
std::vector<Problem> problemsOf(const Model& model);

} // namespace fuselens
