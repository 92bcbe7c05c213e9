#include "core/edits/unfuse.h"

#include "core/files/convert/conversion.h"
#include "core/model/proto/source_protos.h"

#include <algorithm>

namespace fuselens::edits {
namespace {

Claim finish(Transaction& transaction, const Model& before) {
    transaction.dropUnusedDomains();
    transaction.commit();
    return Claim::same(before, transaction.model());
}

/// At an accuracy_level of 4, the kernel of MatMulNBits rounds its input to int8, which its definition does not. This
/// is `before` without that rounding in the nodes that `after` has unfused. Nothing if there are none.
std::optional<Model> withExactProducts(Model before, const Model& after) {
    Transaction transaction(before);
    bool rounds = false;
    for (const NodeId id : before.nodes())
        if (const Node& node = before[id]; !after.has(id) && node.integer("accuracy_level", 0) > 1) {
            transaction.replace(id, withAttribute(node, "accuracy_level", 0));
            rounds = true;
        }
    transaction.commit();
    return rounds ? std::optional(before) : std::nullopt;
}

} // namespace

Claim apply(Model& model, const SetOpset& edit) {
    if (edit.opset < SetOpset::earliest || edit.opset > SetOpset::latest)
        throw Error("the opset must be from {} to {}, which is what ONNX Runtime can check", SetOpset::earliest,
                    SetOpset::latest);
    const Model before = model;
    Transaction transaction(model);
    convertToOpset(transaction, edit.opset);
    return finish(transaction, before);
}

Claim apply(Model& model, const Unfuse& edit) {
    const Model before = model;
    Transaction transaction(model);
    std::vector<std::string> warnings;
    if (edit.nodes.empty())
        warnings = unfuseAll(transaction);
    else
        unfuse(transaction, nodesAt(model, edit.nodes));
    Claim claim = finish(transaction, before);
    if (const auto exact = withExactProducts(before, model)) {
        claim =
            Claim::same(*exact, model,
                        "It keeps the weights. MatMulNBits also rounded its inputs for speed, and that rounding goes.");
        claim.changesResults = true;
    }
    claim.warnings = std::move(warnings);
    return claim;
}

const BuiltIn<Edit> unfuseEdits([] { return std::vector<Edit>{SetOpset(), Unfuse()}; });

} // namespace fuselens::edits
