#pragma once
// Whether the data and attributes of two models agree.

#include "core/base/progress.h"
#include "core/model/graph/model.h"

namespace fuselens {

bool holdSameData(const Tensor& a, const Tensor& b, const Progress& progress = {});

/// How the attributes of two nodes differ, as in "axis 1 → 2". One that is absent counts as its default. Bodies are not
/// looked into.
std::vector<std::string> attributeChanges(const Model& first, const Node& x, const Model& second, const Node& y);

/// The same for the defaults of two functions.
std::vector<std::string> defaultChanges(const Model& first, GraphId x, const Model& second, GraphId y);

} // namespace fuselens
