// A block is known by one node and its surroundings, and not by a fusion's pattern, which is what has failed on it.
#include "core/session/unfused.h"

#include <algorithm>
#include <array>

namespace fuselens {
namespace {

enum class Towards { Producers, Readers };

/// The nearest nodes on one side of a value. The search goes on behind those that `passes` accepts.
std::vector<NodeId> nodesNear(const Model& model, ValueId start, Towards side,
                              const std::function<bool(const Node&)>& passes) {
    constexpr std::size_t mostNear = 48;
    std::vector<NodeId> nodes;
    const auto add = [&](NodeId id) {
        if (id && nodes.size() < mostNear && !std::ranges::contains(nodes, id))
            nodes.push_back(id);
    };
    const auto addAround = [&](ValueId value) {
        if (value && side == Towards::Producers)
            add(model[value].producer);
        else if (value)
            std::ranges::for_each(model.usesOf(value) | std::views::take(mostNear), add, &Use::node);
    };
    addAround(start);
    for (std::size_t next = 0; next != nodes.size();)
        if (const Node& node = model[nodes[next++]]; passes(node))
            std::ranges::for_each(side == Towards::Producers ? node.inputs : node.outputs, addAround);
    return nodes;
}

bool isSlight(const Model& model, const Node& node) {
    return model.operatorOf(node).has(trait::elementwise | trait::movesElements | trait::worksAlongAxis |
                                      trait::quantizes | trait::random);
}

/// Whether the value is a constant, perhaps after it has been dequantised, cast or transposed.
bool isWeight(const Model& model, ValueId value) {
    const auto source = [&](const Node& node) {
        const bool converts = node.is("Cast") || model.operatorOf(node).has(trait::quantizes | trait::rearranges);
        return converts ? node.input(0) : ValueId();
    };
    return model[chainBehind(model, value, 4, source).back()].facts.constant != nullptr;
}

/// Whether only slight nodes lie between the value and a product, whose second operand is a weight or is not.
bool isNextToProduct(const Model& model, ValueId value, Towards side, bool hasWeights) {
    const auto passes = [&](const Node& node) { return isSlight(model, node); };
    return std::ranges::any_of(nodesNear(model, value, side, passes), [&](NodeId id) {
        const Node& node = model[id];
        return model.operatorOf(node).flops && node.input(1) && isWeight(model, node.input(1)) == hasWeights;
    });
}

bool isSoftmaxOfAttention(const Model& model, const Node& node) {
    return node.is("Softmax") && isNextToProduct(model, node.output(0), Towards::Readers, false) &&
           isNextToProduct(model, node.input(0), Towards::Producers, false);
}

/// The nodes that read the indexes of a TopK, directly or after slight nodes. Empty for any other node.
std::vector<NodeId> readersOfChoices(const Model& model, const Node& node) {
    return nodesNear(model, node.is("TopK") ? node.output(1) : ValueId(), Towards::Readers,
                     [&](const Node& reader) { return isSlight(model, reader); });
}

bool choosesWeights(const Model& model, const Node& node) {
    return std::ranges::any_of(readersOfChoices(model, node), [&](NodeId id) {
        const ValueId data = model[id].input(0);
        return data && model[data].facts.constant && model[data].facts.rank() == 3 &&
               isNextToProduct(model, model[id].output(0), Towards::Readers, false);
    });
}

/// Whether a router's choices are spread into a share for every expert, by which the results of products are
/// multiplied.
bool weighsAllExperts(const Model& model, const Node& node) {
    const auto weighsProduct = [&](NodeId id) {
        return model[id].is("Mul") && isNextToProduct(model, model[id].output(0), Towards::Producers, true);
    };
    const auto passes = [&](const Node& reader) {
        return isSlight(model, reader) || model.operatorOf(reader).has(trait::reduces);
    };
    const auto spreadsShares = [&](NodeId id) {
        return (model[id].op.starts_with("Scatter") || model[id].is("OneHot")) &&
               std::ranges::any_of(nodesNear(model, model[id].output(0), Towards::Readers, passes), weighsProduct);
    };
    return std::ranges::any_of(readersOfChoices(model, node), spreadsShares) &&
           isNextToProduct(model, node.input(0), Towards::Producers, true);
}

struct CostlyKind {
    const char* fusion;
    const char* one;
    const char* many;
    bool (*isMarkedBy)(const Model&, const Node&);
    /// Null where the fusion's closest attempt gives the reason.
    const char* reason = nullptr;
};

constexpr std::array costlyKinds{
    CostlyKind{"attention", "attention block", "attention blocks", isSoftmaxOfAttention},
    CostlyKind{"mixture-of-experts", "mixture of experts", "mixtures of experts", choosesWeights},
    CostlyKind{"mixture-of-experts", "dense mixture of experts", "dense mixtures of experts", weighsAllExperts,
               "every expert runs on every token, and only experts whose weights are gathered can be fused"}};

std::string whyUnfused(const Revision& revision, const Fusion& fusion, NodeId mark) {
    const Model& model = revision.model;
    Finder finder(revision.searchOptions());
    std::optional<Attempt> closest;
    // The last output is a Softmax's only one, and the indexes of a TopK.
    for (const NodeId end :
         nodesNear(model, model[mark].outputs.back(), Towards::Readers, [](const Node& /*node*/) { return true; })) {
        const ValueId result = model[end].output(0);
        if (!result)
            continue;
        if (const auto match = finder.at(model, {&fusion, result}); match && match->has(mark)) {
            if (match->block)
                return match->block->reason;
            return revision.excluded.against(model, *match) ? "it was left out" : "it matches, but was not applied";
        }
        if (auto attempt = nearestAttempt(model, fusion, result);
            attempt && (attempt->blocker == mark || std::ranges::contains(attempt->nodes, mark)) &&
            (!closest || attempt->closeness > closest->closeness))
            closest = std::move(attempt);
    }
    return closest ? closest->sentence().text : formatted("it is written in a way that {} does not know", fusion.name);
}

} // namespace

std::string Unfused::text() const {
    return formatted("Left unfused: {}, {}at {}: {}.", blocks, count == 1 ? "" : "the first ", quote(node), reason);
}

std::vector<Unfused> costlyUnfused(const Revision& revision, const std::vector<const Fusion*>& fusions) {
    const Model& model = revision.model;
    std::vector<NodeId> candidates(std::from_range, model.nodes() | std::views::filter([&](NodeId id) {
                                                        return model[id].is("Softmax") || model[id].is("TopK");
                                                    }));
    std::ranges::stable_sort(candidates, {}, [&](NodeId id) { return model[id].position; });
    std::vector<Unfused> left;
    for (const CostlyKind& kind : costlyKinds) {
        const auto fusion = std::ranges::find(fusions, kind.fusion, &Fusion::name);
        std::vector<NodeId> marks = candidates;
        std::erase_if(marks, [&](NodeId id) { return fusion == fusions.end() || !kind.isMarkedBy(model, model[id]); });
        if (!marks.empty())
            left.push_back({kind.fusion, counted(marks.size(), kind.one, kind.many), marks.size(),
                            model.label(marks.front()),
                            kind.reason ? kind.reason : whyUnfused(revision, **fusion, marks.front())});
    }
    return left;
}

} // namespace fuselens
