// Works out which release of ONNX Runtime a model needs, from a table that packaging/scripts/runtime_releases.py
// writes.
#pragma once

#include "core/model/graph/model.h"

#include <set>

namespace fuselens {

/// One row of the table.
struct Release {
    std::size_t index = 0;
    /// "1.22".
    std::string name;
    int newestOpset = 0;
    std::int64_t newestIrVersion = 0;

    /// The newest in the table that is not after `version`, such as "1.20.1". Throws Error if there is none.
    static Release named(std::string_view version);
    static Release newest() { return named(names().back()); }
    /// The oldest first.
    static std::vector<std::string> names();
    /// Why a later release is needed to load the node at this opset and to compute it correctly, or "".
    std::string obstacleTo(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs,
                           int atOpset) const;
};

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
