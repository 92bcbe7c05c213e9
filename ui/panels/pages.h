#pragma once

#include "core/base/progress.h"
#include "core/files/check.h"
#include "core/picture/outline/viewpoint.h"
#include "core/probe/values.h"

#include <QString>

#include <set>

namespace fuselens::ui {

// The pages of the properties panel, as rich text. Links have the schemes node, value, graph, why, npy, elements and
// edit.

/// `values` may be null.
QString nodePage(const Model& model, NodeId id, const Values* values);
/// With `statistics` it reads the whole of a tensor.
QString valuePage(const Model& model, ValueId id, const Values* values, bool statistics, const Progress& progress);
QString groupPage(const Model& model, const std::set<NodeId>& nodes);
QString modelPage(const Model& model, const Model& original, const std::vector<Problem>& problems,
                  const Folding& folding);

/// The value's data, or null.
inline TensorPtr tensorOf(const Value& value) {
    return value.stored ? value.stored : value.facts.constant;
}

} // namespace fuselens::ui
