#include "core/fuse/match/site_index.h"

#include <algorithm>

namespace fuselens {

namespace {

/// Whether to assume that any operator lies upstream. The matcher skips Identity and Cast, and following many inputs
/// would take quadratic time.
bool isOpaque(const Node& node) {
    return node.is("Identity") || node.is("Cast") || node.inputs.size() > 16;
}

void addOperators(OperatorDigest& digest, const Model& model, ValueId value, std::size_t distance) {
    const Node* node = model.producerOf(value);
    if (!node)
        return;
    digest.at(distance) |= isOpaque(*node) ? ~0ULL : bitOfOperator(node->op);
    if (distance + 1 < digest.size() && !isOpaque(*node))
        for (const ValueId input : node->inputs)
            addOperators(digest, model, input, distance + 1);
}

} // namespace

OperatorDigest operatorsBefore(const Model& model, ValueId value) {
    OperatorDigest digest{};
    addOperators(digest, model, value, 0);
    for (std::size_t distance = 1; distance < digest.size(); ++distance)
        digest.at(distance) |= digest.at(distance - 1);
    return digest;
}

void SiteIndex::update(const Model& model) {
    operators_ = model.operators();
    for (; nodeIdLimit_ < model.nodeIdLimit(); ++nodeIdLimit_)
        nodes_.push_back({nodeIdLimit_});
    std::erase_if(nodes_, [&](NodeId id) { return !model.has(id); });
    for (List& list : byOperator_ | std::views::values)
        list.entries.clear();

    std::vector<std::pair<ValueId, std::vector<Entry>*>> results;
    std::vector<std::pair<ValueId, ValueId>> reads;
    std::vector<std::uint64_t> operators(model.valueIdLimit());
    for (const NodeId id : nodes_) {
        const Node& node = model[id];
        List& list = node.domain.empty() ? byOperator_[node.op] : byOperator_[node.fullOp()];
        if (list.bits == 0)
            list = {{.op = node.op, .domain = node.domain}, bitOfOperator(node.op)};
        const bool hidesInputs = isOpaque(node);
        for (const ValueId output : node.outputs) {
            if (!output)
                continue;
            operators[output.index] = hidesInputs ? ~0ULL : list.bits;
            results.emplace_back(output, &list.entries);
            for (std::size_t input = 0; !hidesInputs && input < node.inputs.size(); ++input)
                if (node.inputs[input])
                    reads.emplace_back(output, node.inputs[input]);
        }
    }
    for (std::size_t distance = 1; distance < OperatorDigest().size(); ++distance) {
        const std::vector<std::uint64_t> nearer = operators;
        for (const auto& [result, input] : reads)
            operators[result.index] |= nearer[input.index];
    }
    for (const auto& [value, list] : results)
        list->push_back({value, operators[value.index]});
}

std::vector<ValueId> SiteIndex::candidatesFor(const Fusion& fusion) const {
    const std::uint64_t needs = fusion.pattern->needs.back();
    std::vector<ValueId> values;
    for (const auto& [op, list] : byOperator_)
        if (!list.entries.empty() && fusion.pattern->mayEndIn(&list.sample, *operators_))
            for (const Entry& entry : list.entries)
                if ((entry.operators & needs) == needs)
                    values.push_back(entry.value);
    std::ranges::sort(values);
    return values;
}

} // namespace fuselens
