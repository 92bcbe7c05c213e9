#include "core/compare/audit.h"

// The audit is value numbering across two models, with test runs in place of proofs. It visits the first model in
// topological order. Two aligned nodes with equal attributes, weights and inputs give equal outputs, without a run.
// Where aligned nodes read values that are not yet known to be equal, the subgraphs that compute those values run
// alone, on random inputs of several scales. If they agree, the values count as equal from then on. If not, a suspicion
// is attached to the value and flows downstream, unless a later change compensates for it.
//
// Example: one model has MatMul(Div(x, 2), w) and the other MatMul(Mul(x, 0.5), w). The MatMuls are aligned, so the Div
// runs against the Mul. They agree, so the results of the MatMuls are equal too.

#include "core/base/hash.h"
#include "core/compare/subgraph_pair.h"
#include "core/compare/weight_changes.h"
#include "core/fuse/match/halves.h"
#include "core/fuse/match/signs.h"
#include "core/model/proto/source_protos.h"

#include <algorithm>

namespace fuselens {
namespace {

/// Why two values are not known to be equal. Null if they are.
using SuspicionPtr = std::shared_ptr<const Suspicion>;

class Auditor {
public:
    Auditor(const Model& first, const Model& second, const Difference& difference,
            const std::vector<ConcreteSizes>& sizeSets, const Progress& progress)
        : a_(first), b_(second), sides_{{{first}, {second}}}, alignment_(difference.alignment), sizeSets_(sizeSets),
          progress_(progress), equalities_(first, second), suspicions_(first.valueIdLimit()) {
        for (const Difference::Entry& entry : difference.entries)
            if (entry.kind == Difference::Entry::Kind::Changed)
                changed_.insert_range(entry.first);
        for (const ValueId y : second.values())
            if (second[y].producer && !second[y].stored && !alignment_.inFirst[second[y].producer.index])
                newValues_[second[y].name] = y;
    }

    Audit run() && {
        if (const SuspicionPtr suspicion = compareGraphs(Model::mainGraph, Model::mainGraph))
            audit_.suspicion = *suspicion;
        return std::move(audit_);
    }

private:
    SuspicionPtr suspect(ValueId y, const std::string& detail) const {
        return std::make_shared<Suspicion>(formatted("the two compute {} differently ({})", quote(b_[y].name), detail),
                                           y);
    }

    SuspicionPtr compareGraphs(GraphId first, GraphId second) {
        for (const auto& [x, y] : pairUp(a_, first, b_, second, &Graph::inputs))
            if (x && y)
                equalities_.add(x, y);
        for (const NodeId id : sides_[0].order.nodesOf(first))
            if (const NodeId other = alignment_.inSecond[id.index])
                compareNodes(id, other);
            else
                visitUnpaired(id);
        SuspicionPtr suspicion;
        for (const auto& [x, y] : pairUp(a_, first, b_, second, &Graph::outputs))
            if (!suspicion)
                suspicion =
                    x && y ? compareValues(x, y) : std::make_shared<Suspicion>(b_.label(second) + " has other results");
        return suspicion;
    }

    void visitUnpaired(NodeId id) {
        SuspicionPtr suspicion;
        for (const auto* reads : {&a_[id].inputs, &sides_[0].order.captures(id)})
            for (const ValueId input : *reads)
                if (input && !suspicion && !equalities_.leaderOf(0, input))
                    suspicion = suspicions_[input.index];
        for (const ValueId x : a_[id].outputs) {
            if (!x)
                continue;
            suspicions_[x.index] = suspicion;
            // A value that kept its name may still be equal. Showing that now keeps later subgraphs small.
            if (const auto found = newValues_.find(a_[x].name); found != newValues_.end() && a_.usesOf(x).size() > 1)
                if (const SubgraphPair subgraphs(sides_, equalities_, {x, found->second});
                    runAlone(subgraphs).answer == CheckResult::Answer::Same)
                    equalities_.add(x, found->second);
        }
    }

    void compareNodes(NodeId first, NodeId second) {
        const Node& p = a_[first];
        Node q = b_[second];
        const auto areAlike = [&](std::size_t i, std::size_t j) {
            return equalities_.holds(p.inputs[i], q.inputs[j]) || (a_[p.inputs[i]].stored && b_[q.inputs[j]].stored);
        };
        const auto isBinary = [](const Node& node) {
            return node.inputs.size() == 2 && node.input(0) && node.input(1);
        };
        if ((p.is("Add") || p.is("Mul")) && isBinary(p) && isBinary(q) &&
            areAlike(0, 1) + areAlike(1, 0) > areAlike(0, 0) + areAlike(1, 1))
            std::swap(q.inputs[0], q.inputs[1]);

        const bool isListed = changed_.contains(first);
        bool isChanged = isListed && (!attributeChanges(a_, p, b_, q).empty() || p.outputs.size() != q.outputs.size());
        std::set<SuspicionPtr> causes{compareBodies(p, q)};
        for (std::size_t i = 0; i < std::max(p.inputs.size(), q.inputs.size()); ++i) {
            const ValueId x = p.input(i);
            const ValueId y = q.input(i);
            if (!x || !y)
                isChanged |= x || y;
            else if (dataOf(0, x) && dataOf(1, y))
                isChanged |= isListed && !holdSameData(*dataOf(0, x), *dataOf(1, y));
            else if (a_[x].facts.elements || b_[y].facts.elements) // a Reshape can name one shape in many ways
                isChanged |= !areEvidentlyEqual(x, y);
            else
                causes.insert(compareValues(x, y));
            isChanged |= x && y && haveOtherShapes(a_[x].facts, b_[y].facts); // the node may make up for that
        }
        causes.erase(nullptr);
        for (const auto [x, y] : std::views::zip(p.outputs, q.outputs))
            if (x && y && causes.empty() && !isChanged) {
                equalities_.add(x, y);
            } else if (x && y && !causes.empty()) {
                suspicions_[x.index] = std::ranges::min(causes, {}, &Suspicion::value);
                if (causes.size() == 1 && !isChanged)
                    compared_[{x, y}] = suspicions_[x.index];
            }
    }

    /// Compares the bodies of two nodes, or the functions that they call.
    SuspicionPtr compareBodies(const Node& p, const Node& q) {
        const GraphId function = a_.calledBy(p);
        if (const GraphId other = b_.calledBy(q); function && other) {
            if (functions_.try_emplace(function).second && depth_ < maxDepth) {
                ++depth_;
                functions_[function] = compareGraphs(function, other);
                --depth_;
            }
            return functions_[function];
        }
        for (const GraphId body : p.bodies())
            for (const GraphId other : q.bodies())
                if (a_[body].name == b_[other].name && isTaken(a_, body) != false)
                    if (SuspicionPtr suspicion = compareGraphs(body, other))
                        return suspicion;
        return nullptr;
    }

    /// The data of a constant, or the default of an input that only this model has. Null for other values.
    TensorPtr dataOf(std::size_t side, ValueId id) const {
        const Value& value = sides_.at(side).model[id];
        return value.kind == Value::Kind::Input && equalities_.leaderOf(side, id) ? nullptr : value.stored;
    }

    bool areEvidentlyEqual(ValueId x, ValueId y) const {
        const Facts& p = a_[x].facts;
        const Facts& q = b_[y].facts;
        if (equalities_.holds(x, y) ||
            (p.elements && p.type == q.type && p.shape == q.shape && p.elements == q.elements))
            return true;
        if (p.constant && q.constant)
            return holdSameData(*p.constant, *q.constant);
        const std::string sparse = sparseContentsOf(a_, x);
        return !sparse.empty() && sparse == sparseContentsOf(b_, y);
    }

    SuspicionPtr compareValues(ValueId x, ValueId y) {
        if (areEvidentlyEqual(x, y))
            return nullptr;
        if (const auto found = compared_.find({x, y}); found != compared_.end())
            return found->second;
        const bool wasEqual = static_cast<bool>(equalities_.leaderOf(0, x));
        const SuspicionPtr suspicion = compareSubgraphs(x, y, wasEqual ? nullptr : suspicions_[x.index]);
        if (!suspicion)
            equalities_.add(x, y);
        else if (!wasEqual)
            suspicions_[x.index] = suspicion;
        return compared_[{x, y}] = suspicion;
    }

    SuspicionPtr compareSubgraphs(ValueId x, ValueId y, const SuspicionPtr& earlier) {
        if (haveOtherShapes(a_[x].facts, b_[y].facts))
            return earlier ? earlier : suspect(y, "with another shape");
        const SubgraphPair subgraphs(sides_, equalities_, {x, y});
        const auto& first = subgraphs.nodes(0);
        const auto& second = subgraphs.nodes(1);
        const bool isOneNode =
            first.size() == 1 && second.size() == 1 && alignment_.inSecond[first[0].index] == second[0];
        // A changed weight always matters for some input, even if random inputs miss it.
        if (isOneNode && !earlier && hasOtherWeights(a_[first[0]], b_[second[0]]))
            return suspect(y, "with other constants");
        CheckResult check = runAlone(subgraphs);
        if (check.answer == CheckResult::Answer::Differs)
            if (const std::set<ValueId> premises = premisesOf(subgraphs); !premises.empty())
                check = runAlone(SubgraphPair(sides_, equalities_, {x, y}, premises));
        if (check.answer == CheckResult::Answer::Same)
            return nullptr;
        if (earlier)
            return earlier;
        if (check.answer == CheckResult::Answer::Differs)
            return suspect(y, "run alone, it " + check.text());
        if (isOneNode || (first.empty() && second.empty()))
            return suspect(y, "it cannot be run alone");
        audit_.ranAll = false;
        for (std::size_t side = 0; side < 2; ++side)
            requireRuns(side, subgraphs.nodes(side));
        return nullptr;
    }

    /// The values that must be computed rather than drawn at random, because a rewrite may rely on their structure: a
    /// rotary table with equal halves, of which one model reads just one, a Relu result, padded with zeros, or what a
    /// router gives.
    std::set<ValueId> premisesOf(const SubgraphPair& subgraphs) const {
        std::set<ValueId> values = routingOf(subgraphs);
        for (const ValueId leaf : subgraphs.leaves(0))
            for (const auto pairing : {patterns::Pairing::Halves, patterns::Pairing::Neighbours})
                for (const NodeId id : patterns::provePairsEqual(a_, leaf, pairing).value_or(std::vector<NodeId>()))
                    values.insert(equalities_.leaderOf(0, a_[id].output(0)));
        for (const ValueId leaf : subgraphs.leaves(0))
            if (const Node* producer = a_.producerOf(leaf); producer && producer->is("Relu"))
                values.insert(equalities_.leaderOf(0, leaf));
        values.erase(ValueId());
        return values;
    }

    /// Where the indexes of a TopK are read, they are distinct, and the shares beside them may be known not to be
    /// negative.
    std::set<ValueId> routingOf(const SubgraphPair& subgraphs) const {
        std::set<ValueId> values;
        for (const ValueId leaf : subgraphs.leaves(0))
            if (const Node* producer = a_.producerOf(leaf);
                producer && producer->is("TopK") && producer->output(1) == leaf)
                values.insert(equalities_.leaderOf(0, leaf));
        if (!values.empty())
            for (const ValueId leaf : subgraphs.leaves(0))
                for (const NodeId id : proveNeverNegative(a_, leaf).value_or(std::vector<NodeId>()))
                    values.insert(equalities_.leaderOf(0, a_[id].output(0)));
        return values;
    }

    bool hasOtherWeights(const Node& p, const Node& q) const {
        return std::ranges::any_of(std::views::zip(p.inputs, q.inputs), [&](const auto& inputs) {
            const auto [x, y] = inputs;
            return x && y && dataOf(0, x) && dataOf(1, y) && !a_[x].facts.elements &&
                   differBeyondRounding(*dataOf(0, x), *dataOf(1, y));
        });
    }

    CheckResult runAlone(const SubgraphPair& subgraphs) {
        progress_({}, 0, 0);
        try {
            if (!subgraphs.canRun())
                return {};
            SubgraphCheck check = subgraphs.makeCheck(sizeSets_);
            check.addScale(0.01);
            check.addScale(30);
            const std::size_t key = mix(check.hashWithoutWeights(), check.hashOfWeights());
            if (!checkCache_.contains(key))
                checkCache_[key] = check.run(runtime_, progress_);
            return checkCache_[key];
        } catch (const Error&) {
            return {};
        }
    }

    /// Adds to `mustRun` the bodies that contain the nodes or are nested in them, except branches known to be dead.
    void requireRuns(std::size_t side, std::vector<NodeId> nodes) {
        const auto& [model, order] = sides_.at(side);
        while (!nodes.empty()) {
            const Node& node = model[nodes.back()];
            nodes.pop_back();
            if (model[node.graph].owner)
                audit_.mustRun.at(side).insert(node.graph);
            std::vector<GraphId> inner = node.bodies();
            if (const GraphId function = model.calledBy(node))
                inner.push_back(function);
            for (const GraphId graph : inner)
                if (isTaken(model, graph) != false && entered_.at(side).insert(graph).second)
                    nodes.append_range(order.nodesOf(graph));
        }
    }

    static constexpr int maxDepth = 100;

    const Model& a_;
    const Model& b_;
    const std::array<SubgraphPair::Side, 2> sides_;
    const Alignment& alignment_;
    const std::vector<ConcreteSizes>& sizeSets_;
    const Progress& progress_;
    Equalities equalities_;
    /// For each value of the first model, the suspicion that it inherits.
    std::vector<SuspicionPtr> suspicions_;
    std::map<std::pair<ValueId, ValueId>, SuspicionPtr> compared_;
    std::map<GraphId, SuspicionPtr> functions_;
    int depth_ = 0;
    /// The nodes of the first model that `diff` lists as changed.
    std::set<NodeId> changed_;
    /// By name, the results of the nodes that only the second model has.
    std::unordered_map<std::string_view, ValueId> newValues_;
    std::array<std::set<GraphId>, 2> entered_;
    Runtime runtime_{{}};
    std::unordered_map<std::size_t, CheckResult> checkCache_;
    Audit audit_;
};

} // namespace

Audit Audit::of(const Model& first, const Model& second, const Difference& difference,
                const std::vector<ConcreteSizes>& sizeSets, const Progress& progress) {
    return Auditor(first, second, difference, sizeSets, progress).run();
}

} // namespace fuselens
