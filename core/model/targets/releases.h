// What came with which release of ONNX Runtime. packaging/scripts/runtime_releases.py writes the table.
#pragma once

#include "core/model/graph/model.h"

#include <set>

namespace fuselens {

/// What a model asks of the runtime that is to run it.
struct RuntimeNeeds {
    /// For the model as a file of this IR version.
    static RuntimeNeeds of(const Model& model, std::int64_t irVersion);
    /// A sentence, which says "now" unless the source needed ONNX Runtime too.
    std::string text(bool didSourceNeedIt) const;

    /// The oldest release of ONNX Runtime that loads it and gets it right, as in "1.22". None is older than the first
    /// of the table. Empty if no release loads it.
    std::string release;
    /// What rules out the release before, or every release: "opset 23". Empty if nothing does.
    std::string cause;
    /// Its operators that are ONNX Runtime's own.
    std::set<std::string> ownOperators;
};

/// Those of one of ONNX Runtime's own operators, such as "com.microsoft.Gelu". Nothing if it has no such operator.
std::optional<std::vector<std::string>> attributesInOnnxRuntime(const std::string& op);

} // namespace fuselens
