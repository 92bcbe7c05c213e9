// Exact graph matching is too slow and names cannot be trusted, so nodes are paired by hashes. Each node gets a Merkle
// hash of everything upstream of it (with and without attributes and constants), one of everything downstream, and one
// of its own weights. Nodes with equal hashes are paired, from the strictest hash to the loosest. Pairs then propagate
// along the edges for as long as the operators agree.
//
// Example: after a Gelu is fused, the nodes before it keep their upstream hashes, and those after it their downstream
// hashes. Both groups are paired, and only the Gelu and the nodes that it replaced are left over.
#include "core/compare/diff/alignment.h"

#include "core/base/hash.h"
#include "core/model/graph/order.h"

#include <algorithm>
#include <deque>

namespace fuselens {
namespace {

using Hash = std::size_t;

Hash hashOf(const std::string& text) {
    return std::hash<std::string>()(text);
}

/// One model, with the hashes of its nodes. A hash of 0 pairs with nothing.
struct Side {
    struct Hashes {
        /// Like `upstream`, but including attributes and constants.
        Hash upstreamContents = 0;
        Hash upstream = 0;
        Hash downstream = 0;
        Hash weights = 0;
        /// The result name of a node with bodies. An If has few edges to go by, since its branches capture values.
        Hash bodies = 0;
        /// The names of the values that the node reads and gives, other than constants.
        Hash names = 0;
    };

    const Model& model;
    const Order order{model};
    std::vector<Hashes> hashes = std::vector<Hashes>(model.nodeIdLimit());

    std::vector<NodeId> nodesOf(GraphId graph) const {
        return order.nodesOf(graph) | std::views::filter([&](NodeId id) { return !isConstantData(model, id); }) |
               std::ranges::to<std::vector>();
    }

    NodeId producerOf(ValueId id) const { return id && !model[id].stored ? model[id].producer : NodeId(); }

    /// The first bytes of a tensor are enough to tell it from the others.
    static Hash fingerprintOf(const Tensor& tensor) {
        return mix(tensor.count(),
                   tensor.isReadable() ? hashOf(tensor.bytes(0, std::min(tensor.byteCount(), 512Z))) : 0);
    }

    void hashUpstream(NodeId id, const std::map<ValueId, Hash>& inputs) {
        const Node& node = model[id];
        Hashes& own = hashes[id.index];
        own.upstreamContents = own.upstream = own.downstream = hashOf(node.domain + node.op);
        if (!node.bodies().empty() && node.output(0))
            own.bodies = hashOf(model[node.output(0)].name);
        for (const auto* values : {&node.inputs, &node.outputs})
            for (const ValueId value : *values)
                own.names = mix(own.names, value && !model[value].stored ? hashOf(model[value].name) : 0);
        for (const Attribute& attribute : node.attributes)
            own.upstreamContents += hashOf(attribute.name + attribute.text());
        for (const auto [index, input] : std::views::enumerate(node.inputs)) {
            const Hash place = node.is("Add") || node.is("Mul") ? 0 : index;
            const NodeId producer = producerOf(input);
            const Hash source = inputs.contains(input) ? inputs.at(input) : 0;
            const TensorPtr data = input ? model[input].stored : nullptr;
            const Hash contents = data ? fingerprintOf(*data) : source;
            own.upstream += mix(producer ? hashes[producer.index].upstream : source, place);
            own.upstreamContents += mix(producer ? hashes[producer.index].upstreamContents : contents, place);
            if (data && data->count() > 8)
                own.weights += mix(contents, hashOf(node.op));
        }
    }

    void hash(GraphId graph, const std::map<ValueId, Hash>& inputs) {
        const std::vector<NodeId> nodes = nodesOf(graph);
        for (const NodeId id : nodes)
            hashUpstream(id, inputs);
        for (const NodeId id : nodes | std::views::reverse)
            for (const auto [index, input] : std::views::enumerate(model[id].inputs))
                if (const NodeId producer = producerOf(input); producer && model[producer].graph == graph)
                    hashes[producer.index].downstream +=
                        mix(hashes[id.index].downstream, model[id].is("Add") || model[id].is("Mul") ? 0 : index);
    }
};

class Aligner {
public:
    Aligner(const Model& first, const Model& second, Alignment& result) : a_{first}, b_{second}, result_(result) {}

    void align(GraphId graphA, GraphId graphB) {
        const auto inputs = pairUp(a_.model, graphA, b_.model, graphB, &Graph::inputs);
        std::map<ValueId, Hash> inputsA;
        std::map<ValueId, Hash> inputsB;
        for (const auto& [x, y] : inputs)
            if (x && y) {
                result_.inputs[x] = y;
                inputsA[x] = inputsB[y] = x.index + 1;
            }
        a_.hash(graphA, inputsA);
        b_.hash(graphB, inputsB);
        nodesA_ = a_.nodesOf(graphA);
        nodesB_ = b_.nodesOf(graphB);

        using Hashes = Side::Hashes;
        pairBy([](const Hashes& h) { return mix(h.upstreamContents, h.downstream); }, false);
        pairBy([](const Hashes& h) { return mix(h.upstream, h.downstream); }, false);
        pairBy(&Hashes::weights, true);
        pairBy(&Hashes::upstreamContents, true);
        propagate();
        for (const auto& [x, y] : pairUp(a_.model, graphA, b_.model, graphB, &Graph::outputs))
            pair(a_.producerOf(x), b_.producerOf(y));
        for (const auto& [x, y] : inputs)
            pairReaders(x, y);
        propagate();
        pairBy(&Hashes::upstream, true);
        pairBy(&Hashes::downstream, true);
        propagate();
        pairBy(&Hashes::bodies, true);
        propagate();
        // A node between two changed parts has nothing but its names to go by, which say nothing of its neighbours.
        pairBy(&Hashes::names, true);
        worklist_.clear();
    }

private:
    void pair(NodeId x, NodeId y) {
        if (!x || !y || result_.inSecond[x.index] || result_.inFirst[y.index] || a_.model[x].op != b_.model[y].op ||
            a_.model[x].domain != b_.model[y].domain || a_.model[x].overload != b_.model[y].overload)
            return;
        result_.inSecond[x.index] = y;
        result_.inFirst[y.index] = x;
        worklist_.push_back(x);
        result_.graphs.append_range(std::views::zip(bodiesOf(a_.model[x]), bodiesOf(b_.model[y])));
    }

    /// The node's bodies, sorted by attribute name.
    static std::vector<GraphId> bodiesOf(Node node) {
        std::ranges::sort(node.attributes, {}, &Attribute::name);
        return node.bodies();
    }

    using Groups = std::unordered_map<Hash, std::array<std::vector<NodeId>, 2>>;

    void pairWithin(const Groups& groups, bool onlyUnique) {
        for (const auto& [hash, group] : groups)
            if (hash != 0 && (!onlyUnique || (group[0].size() == 1 && group[1].size() == 1)))
                for (const auto [x, y] : std::views::zip(group[0], group[1]))
                    pair(x, y);
    }

    void pairBy(const std::function<Hash(const Side::Hashes&)>& key, bool onlyUnique) {
        Groups groups;
        for (const NodeId id : nodesA_)
            if (!result_.inSecond[id.index])
                groups[key(a_.hashes[id.index])][0].push_back(id);
        for (const NodeId id : nodesB_)
            if (!result_.inFirst[id.index])
                groups[key(b_.hashes[id.index])][1].push_back(id);
        pairWithin(groups, onlyUnique);
    }

    void pairReaders(ValueId x, ValueId y) {
        if (!x || !y)
            return;
        Groups groups;
        for (const Use use : a_.model.usesOf(x))
            if (!result_.inSecond[use.node.index])
                groups[mix(hashOf(a_.model[use.node].op), use.input)][0].push_back(use.node);
        for (const Use use : b_.model.usesOf(y))
            if (!result_.inFirst[use.node.index])
                groups[mix(hashOf(b_.model[use.node].op), use.input)][1].push_back(use.node);
        pairWithin(groups, true);
    }

    void propagate() {
        for (; !worklist_.empty(); worklist_.pop_front()) {
            const Node& x = a_.model[worklist_.front()];
            const Node& y = b_.model[result_.inSecond[worklist_.front().index]];
            for (const auto [inX, inY] : std::views::zip(x.inputs, y.inputs))
                pair(a_.producerOf(inX), b_.producerOf(inY));
            for (const auto [outX, outY] : std::views::zip(x.outputs, y.outputs))
                pairReaders(outX, outY);
        }
    }

    Side a_;
    Side b_;
    Alignment& result_;
    std::vector<NodeId> nodesA_;
    std::vector<NodeId> nodesB_;
    /// Paired nodes of the first model whose neighbours have not been tried.
    std::deque<NodeId> worklist_;
};

} // namespace

bool isConstantData(const Model& model, NodeId id) {
    return model[id].is("Constant") && model[id].output(0) && model[model[id].output(0)].stored;
}

std::vector<std::pair<ValueId, ValueId>> pairUp(const Model& first, GraphId graphA, const Model& second, GraphId graphB,
                                                std::vector<ValueId> Graph::* list) {
    const std::vector<ValueId>& a = first[graphA].*list;
    const std::vector<ValueId>& b = second[graphB].*list;
    std::vector<std::pair<ValueId, ValueId>> pairs;
    if (graphA != Model::mainGraph) {
        for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i)
            pairs.emplace_back(i < a.size() ? a[i] : ValueId(), i < b.size() ? b[i] : ValueId());
        return pairs;
    }
    std::map<std::string_view, ValueId> unpaired;
    for (const ValueId id : b)
        unpaired.emplace(second[id].name, id);
    for (const ValueId id : a) {
        const auto named = unpaired.extract(first[id].name);
        pairs.emplace_back(id, named ? named.mapped() : ValueId());
    }
    std::size_t next = 0;
    for (const ValueId id : b)
        if (unpaired.erase(second[id].name) > 0) {
            while (next < pairs.size() && pairs[next].second)
                ++next;
            (next < pairs.size() ? pairs[next] : pairs.emplace_back()).second = id;
        }
    return pairs;
}

Alignment::Alignment(const Model& first, const Model& second)
    : inSecond(first.nodeIdLimit()), inFirst(second.nodeIdLimit()), graphs{{Model::mainGraph, Model::mainGraph}} {
    std::map<std::string, GraphId> functions;
    const auto nameOf = [](const Graph& graph) { return graph.domain + "." + graph.name + ":" + graph.overload; };
    for (const GraphId id : second.graphs())
        if (second[id].kind == Graph::Kind::Function && second.has(id))
            functions[nameOf(second[id])] = id;
    for (const GraphId id : first.graphs())
        if (first[id].kind == Graph::Kind::Function && first.has(id) && functions.contains(nameOf(first[id])))
            graphs.emplace_back(id, functions[nameOf(first[id])]);

    Aligner aligner(first, second, *this);
    // NOLINTNEXTLINE(modernize-loop-convert): aligning a graph adds its bodies
    for (std::size_t next = 0; next < graphs.size(); ++next)
        aligner.align(graphs[next].first, graphs[next].second);
}

} // namespace fuselens
