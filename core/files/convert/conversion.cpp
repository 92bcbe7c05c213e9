#include "core/files/convert/conversion.h"

#include "core/files/convert/expansion.h"
#include "core/files/convert/lowering.h"
#include "core/files/opset.h"
#include "core/files/opset_changes.h"
#include "core/model/proto/schema.h"

#include <algorithm>

namespace fuselens {
namespace {

/// The limit on how deeply definitions and functions may use other ones.
constexpr int deepestNesting = 64;

template <typename Work>
void namingTheNode(const Model& model, NodeId id, const std::string& failure, const Work& work) try {
    work();
} catch (const Error& obstacle) {
    throw Error("the {} node {} {}: {}", printable(model[id].op), quote(model.label(id)), failure, obstacle.what());
}

/// Lowers one node towards `opset`. Returns the nodes that replace it, which may need lowering in turn.
std::vector<NodeId> lower(Transaction& transaction, NodeId id, int opset) {
    const Model& model = transaction.model();
    const Node node = model[id];
    Node earlier = node;
    earlier.opset = opset;
    if (node.is("Constant") && model[node.output(0)].stored && !node.find<TensorPtr>("value") && opset < 12)
        transaction.setConstant(node.output(0), model[node.output(0)].stored);
    if (!node.domain.empty() || node.is("Constant") || !isStandard(node))
        return {};
    if (const auto older = inOlderForm(model, node, opset))
        return expand(transaction, id, *older);
    // The GroupNormalization of opset 18 has one scale per group instead of per channel, and is deprecated.
    if (!isStandard(earlier) || (node.is("GroupNormalization") && opset < 21)) {
        if (!canUnfuse(model, node))
            throw Error("it has no such operator, and the standard gives no definition");
        return expand(transaction, id, definitionAt(model, node, opset));
    }
    std::optional<Definition> definition;
    try {
        definition = hasOtherVersionAt(node, opset) ? lowerNode(model, node, opset) : std::nullopt;
    } catch (const Error&) {
        if (!canUnfuse(model, node))
            throw;
        definition = definitionAt(model, node, opset); // for an attribute or input that came later than its operator
    }
    return definition ? expand(transaction, id, *definition) : std::vector<NodeId>();
}

/// Raises or lowers each of the nodes to `opset`, keeping its meaning.
void convertNodes(Transaction& transaction, std::vector<NodeId> nodes, int opset) {
    const Model& model = transaction.model();
    std::vector<NodeId> earlier;
    while (!nodes.empty()) {
        const NodeId id = nodes.back();
        nodes.pop_back();
        if (const auto padded = model.has(id) ? withExplicitPadding(model, model[id], opset) : std::nullopt)
            nodes.append_range(expand(transaction, id, *padded));
        else if (model.has(id) && model[id].opset < opset)
            earlier.push_back(id);
        else if (model.has(id) && model[id].opset > opset)
            namingTheNode(model, id, formatted("cannot be written for opset {}", opset),
                          [&] { nodes.append_range(lower(transaction, id, opset)); });
        if (model.has(id) && model[id].opset > opset) {
            Node same = model[id];
            same.opset = opset;
            transaction.replace(id, same);
        }
    }
    std::erase_if(earlier, [&](NodeId id) { return !model.has(id); });
    const OpsetRaise raise(model, opset, earlier);
    if (!raise.obstacle().empty())
        throw Error("{}", raise.obstacle());
    for (const NodeId id : earlier) {
        Node same = model[id];
        same.opset = opset;
        if (const auto* replacement = raise.replacement(id); replacement && model.has(id))
            expand(transaction, id, definitionFromGraph(model, model[id], opset, *replacement));
        else if (model.has(id))
            transaction.replace(id, same);
    }
}

/// Why the node has no definition, or "".
std::string obstacleToUnfusing(const Model& model, const Node& node) try {
    if (!canUnfuse(model, node))
        return "it has no definition";
    if (node.definition || !model.calledBy(node))
        requireResults(model, node, definitionAt(model, node, model[node.graph].opset));
    return "";
} catch (const Error& obstacle) {
    return obstacle.what();
}

} // namespace

void convertToOpset(Transaction& transaction, int opset) {
    const Model& model = transaction.model();
    // The steps of a user's own operator have opsets of their own.
    std::vector<NodeId> nodes(std::from_range, model.nodes());
    std::erase_if(nodes, [&](NodeId id) {
        return !model[id].definition ||
               std::ranges::all_of(model[id].definition->steps, [&](const Node& step) { return step.opset <= opset; });
    });
    unfuse(transaction, nodes);
    convertNodes(transaction, {std::from_range, model.nodes()}, opset);
    transaction.declareOpset(opset);
}

void unfuse(Transaction& transaction, const std::vector<NodeId>& nodes) {
    const Model& model = transaction.model();
    std::vector<NodeId> calls;
    const auto firstNew = static_cast<std::uint32_t>(model.nodeIdLimit());
    for (const NodeId id : nodes)
        if (model.has(id) && !model[id].definition && model.calledBy(model[id]))
            calls.push_back(id);
        else if (model.has(id))
            namingTheNode(model, id, "cannot be unfused", [&] {
                if (!canUnfuse(model, model[id]))
                    throw Error("it has no definition");
                expand(transaction, id, definitionAt(model, model[id], model[model[id].graph].opset));
            });
    std::erase_if(calls, [&](NodeId id) { return !model.has(id); });
    if (!calls.empty()) {
        transaction.inlineCalls(calls);
        transaction.settle();
    }
    std::map<int, std::vector<NodeId>> byOpset;
    for (NodeId id{firstNew}; id.index < model.nodeIdLimit(); ++id.index)
        if (model.has(id))
            byOpset[model[model.rootOf(model[id].graph)].opset].push_back(id);
    for (const auto& [opset, added] : byOpset)
        try {
            Transaction attempt = transaction;
            convertNodes(attempt, added, opset);
            transaction = attempt;
        } catch (const Error&) {
            continue; // the export then has the later opset that they need
        }
}

std::vector<std::string> unfuseAll(Transaction& transaction) {
    const Model& model = transaction.model();
    for (int depth = 0; depth < deepestNesting; ++depth) {
        std::vector<NodeId> fused;
        std::map<std::pair<std::string, std::string>, std::size_t> left;
        for (const NodeId id : model.nodes())
            if (model.rootOf(model[id].graph) != Model::mainGraph || isStandard(model[id]))
                continue;
            else if (const std::string obstacle = obstacleToUnfusing(model, model[id]); obstacle.empty())
                fused.push_back(id);
            else
                ++left[{model[id].fullOp(), obstacle}];
        if (fused.empty()) {
            const auto warning = [](const auto& entry) {
                return formatted("{} stays in {}, since {}", printable(entry.first.first),
                                 counted(entry.second, "node"), entry.first.second);
            };
            return {std::from_range, left | std::views::transform(warning)};
        }
        unfuse(transaction, fused);
    }
    throw Error("its functions call each other without end");
}

std::unordered_map<NodeId, NodeId> inlineFunctions(Transaction& transaction) {
    constexpr std::size_t mostCopies = 200'000;
    const Model& model = transaction.model();
    std::unordered_map<NodeId, NodeId> originals;
    for (int depth = 0; depth < deepestNesting; ++depth) {
        std::vector<NodeId> calls;
        std::map<GraphId, std::size_t> sizes;
        for (const NodeId id : model.nodes())
            if (const GraphId root = model.rootOf(model[id].graph); root != Model::mainGraph)
                ++sizes[root];
            else if (!model[id].definition && model.calledBy(model[id]))
                calls.push_back(id);
        if (calls.empty())
            return originals;
        std::size_t copies = originals.size();
        for (const NodeId id : calls)
            copies += sizes[model.calledBy(model[id])];
        if (copies > mostCopies)
            throw Error("its functions come to more than {} nodes", mostCopies);
        originals.merge(transaction.inlineCalls(calls));
        transaction.settle();
    }
    throw Error("its functions call each other without end");
}

} // namespace fuselens
