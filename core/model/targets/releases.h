// Works out which release of ONNX Runtime a model needs, from a table that packaging/scripts/runtime_releases.py
// writes.
#pragma once

#include "core/model/graph/model.h"

#include <set>

namespace fuselens {

struct RuntimeNeeds {
    /// The needs of the model when it is written with this IR version.
    static RuntimeNeeds of(const Model& model, std::int64_t irVersion);
    /// A sentence for users. It says "now needs" unless the original model needed ONNX Runtime too.
    std::string text(bool didSourceNeedIt) const;

    /// The oldest release in the table that loads the model and computes it correctly, as in "1.22". Empty if none
    /// does.
    std::string release;
    /// What rules out the release before, or every release: "opset 23". Empty if nothing does.
    std::string cause;
    /// The model's operators that only ONNX Runtime has.
    std::set<std::string> ownOperators;
};

/// The attribute names of one of ONNX Runtime's own operators, such as "com.microsoft.Gelu". Nothing for any other.
std::optional<std::vector<std::string>> attributesInOnnxRuntime(const std::string& op);

} // namespace fuselens
