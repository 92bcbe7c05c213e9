// A decoder often scores its tokens with the transpose of its own table of embeddings. PyTorch's older exporter stores
// that transpose as a second tensor. This edit computes it from the table, so that both become one layer.
//
// It is no fusion, since a runtime with its optimisations off would transpose the table in every run.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

struct TieWeights {
    static constexpr auto key = "tie_weights";

    static Fields fields() { return {}; }
    static std::string description() { return "Store tied weights once"; }
};
Claim apply(Model& model, const TieWeights& edit);

/// Whether some weights have the type and the shape of a table's transpose. It reads none of them.
bool mayHaveTiedWeights(const Model& model);
/// Whether the edit would change anything.
bool hasTiedWeights(const Model& model);

} // namespace fuselens::edits
