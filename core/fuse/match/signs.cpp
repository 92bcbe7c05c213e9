#include "core/fuse/match/signs.h"

namespace fuselens {
namespace {

/// Adds the nodes that it looks at to `proof`, whose length also bounds the recursion.
bool showsSign(const Model& model, ValueId id, std::vector<NodeId>& proof) {
    constexpr std::size_t longestProof = 48;
    if (model[id].facts.uniform() >= 0)
        return true;
    const Node* node = model.producerOf(id);
    if (!node || node->output(0) != id || !node->input(0) || proof.size() == longestProof)
        return false;
    proof.push_back(model[id].producer);
    if (node->is("Softmax") || node->is("Sigmoid"))
        return true;
    if (node->is("Add") || node->is("Mul") || node->is("Div"))
        return node->input(1) && showsSign(model, node->input(0), proof) && showsSign(model, node->input(1), proof);
    const bool keepsSign = model.operatorOf(*node).has(trait::movesElements) || node->is("TopK") ||
                           node->is("GatherElements") || node->is("ReduceSum") ||
                           (node->is("Cast") && isFloating(model[id].facts.type));
    return keepsSign && showsSign(model, node->input(0), proof);
}

} // namespace

std::optional<std::vector<NodeId>> proveNeverNegative(const Model& model, ValueId value) {
    std::vector<NodeId> proof;
    return showsSign(model, value, proof) ? std::optional(proof) : std::nullopt;
}

} // namespace fuselens
